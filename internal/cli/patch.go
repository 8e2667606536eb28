package cli

import (
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ctrdlint/internal/fix"
	"ctrdlint/internal/host"
	"ctrdlint/internal/patch"
	"ctrdlint/internal/show"
	"ctrdlint/rules"
)

// patchCommand is what `fix` and `migrate` share. Both print an account, as comments that git
// skips, and then the patch.
type patchCommand struct {
	*app

	write  bool
	owners []string
}

func (c *patchCommand) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&c.write, "write", false, "change the files, all or none, instead of printing a patch")
	cmd.Flags().Var((*commaList)(&c.owners), "owner",
		"also edit the files that the settings declare as this `OWNER`'s (repeatable)")
}

func (c *patchCommand) fixOptions() fix.Options {
	return fix.Options{Rules: rules.All(), Owners: c.owners}
}

// deliver writes the files or prints their patch, with its account.
func (c *patchCommand) deliver(files []patch.File, account *fix.Account, paths []string) error {
	prefix, diff := "# ", ""
	if c.write {
		if slices.ContainsFunc(files, func(file patch.File) bool { return isStreamName(file.Name) }) {
			return errors.New("--write needs files on disk; leave it out to see the patch")
		}
		if err := host.Write(files); err != nil {
			return err
		}
		prefix = ""
		for _, file := range files {
			account.Done = append(account.Done, "wrote "+file.Name)
		}
	} else {
		diff = c.unified(files, paths)
	}
	if err := c.print(c.lines(prefix, account.Done)); err != nil {
		return err
	}
	// The patch masks its own secrets, and must otherwise stay exact.
	if _, err := io.WriteString(c.stdout, diff); err != nil {
		return err
	}
	_ = c.printer().Write(c.stderr, c.lines("", account.Left)) // There is nowhere to report a failure.
	for _, note := range account.Notes {
		c.notef("%s", note)
	}
	if !account.Passes {
		return errFindings
	}
	return nil
}

func (c *patchCommand) lines(prefix string, lines []string) string {
	var text strings.Builder
	printer := c.printer()
	for _, line := range lines {
		text.WriteString(prefix + printer.Line(line) + "\n")
	}
	return text.String()
}

func isStreamName(name string) bool { return name == "<stdin>" || strings.HasPrefix(name, "/dev/fd/") }

func (c *patchCommand) unified(files []patch.File, paths []string) string {
	base := patchBase(files, paths)
	if base != "." {
		c.notef("the files lie outside the working directory, so the patch names them from %s", base)
	}
	var whole strings.Builder
	for _, file := range files {
		file.Values = c.printer().Secrets
		text, exact := file.Unified(base, c.options.ShowSecrets)
		whole.WriteString(text)
		if !exact {
			c.notef("the patch of %s has a secret redacted, and will not apply; use --write or --show-secrets",
				file.Name)
		}
	}
	if !c.color() && !c.toTerminal {
		return whole.String()
	}
	return paintPatch(whole.String(), c.color())
}

// patchBase returns the folder from which a patch names its files, as git refuses names that
// climb: the working directory if it holds them all, and else PATH or a folder above it.
func patchBase(files []patch.File, paths []string) string {
	holdsAll := func(dir string) bool {
		return !slices.ContainsFunc(files, func(file patch.File) bool {
			name, err := filepath.Rel(dir, file.Name)
			return err == nil && (name == "." || !filepath.IsLocal(name))
		})
	}
	base := "."
	if here, err := filepath.EvalSymlinks(absolute(".")); err == nil && len(paths) > 0 && !holdsAll(base) {
		there, _ := filepath.EvalSymlinks(absolute(paths[0]))
		base, _ = filepath.Rel(here, there)
	}
	for !holdsAll(base) {
		base = filepath.Join(base, "..")
	}
	return base
}

func absolute(name string) string {
	name, _ = filepath.Abs(name) // The workspace has found the working directory already.
	return name
}

// paintPatch makes a patch fit for a terminal, where nobody applies it.
func paintPatch(text string, color bool) string {
	styles := map[byte]show.Style{'-': show.Red, '+': show.Green, '@': show.Cyan}
	var out strings.Builder
	for line := range strings.Lines(text) {
		style, isStyled := styles[line[0]]
		shown := show.Terminal(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    "))
		out.WriteString(style.Paint(color && isStyled, shown) + "\n")
	}
	return out.String()
}
