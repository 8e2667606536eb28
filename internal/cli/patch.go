package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"ctrdlint/internal/fix"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/patch"
	"ctrdlint/internal/secret"
	"ctrdlint/internal/show"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/rules"
)

// maxShownValue is the width at which a value is cut in an account.
const maxShownValue = 100

// patchCommand is what `fix` and `migrate` share. Both print an account, as comments that git
// skips, and then the patch.
type patchCommand struct {
	*app

	write   bool
	owners  []string
	account []string
}

func (c *patchCommand) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&c.write, "write", false, "change the files, all or none, instead of printing a patch")
	cmd.Flags().Var((*commaList)(&c.owners), "owner", "also edit the files that the settings declare as this `OWNER`'s (repeatable)")
}

func (c *patchCommand) fixOptions() fix.Options {
	return fix.Options{Rules: rules.All(), Owners: c.owners}
}

func (c *patchCommand) sayf(format string, args ...any) {
	c.account = append(c.account, fmt.Sprintf(format, args...))
}

// section adds a heading and its rows to the account, unless there are none.
func (c *patchCommand) section(heading string, rows [][]string) {
	if len(rows) > 0 {
		c.sayf("%s:", heading)
	}
	for _, row := range show.Columns(rows) {
		c.sayf("  %s", row)
	}
}

func (c *patchCommand) value(key merge.Key, data any) string {
	if data == nil {
		return "(none)"
	}
	if !c.options.ShowSecrets {
		data = secret.Value(key, data)
	}
	return show.Cut(tomldoc.Format(data), maxShownValue)
}

func (c *patchCommand) effectRows(effects []fix.Effect) [][]string {
	rows := make([][]string, len(effects))
	for i, effect := range effects {
		change := c.value(effect.Key, effect.Before) + " -> " + c.value(effect.Key, effect.After)
		if len(effect.Releases) > 0 {
			change += " on " + show.List(effect.Releases)
		}
		if len(effect.Targets) > 0 {
			change += " in " + show.Cut(show.List(effect.Targets), maxShownValue)
		}
		rows[i] = []string{keys.Short(effect.Key), change}
	}
	return rows
}

// noteLeft says on standard error that a finding stays, and what can be done about it.
func (c *patchCommand) noteLeft(finding lint.Finding, why string) {
	fmt.Fprintln(c.stderr, c.sentence(fmt.Sprintf("left: %s[%s] %s: %s", finding.Severity, finding.Rule, finding.Span, finding.Message)))
	for _, line := range [][2]string{{"why", why}, {"help", finding.Help}} {
		if line[1] != "" {
			fmt.Fprintf(c.stderr, "  %s: %s\n", line[0], c.sentence(line[1]))
		}
	}
}

func (c *patchCommand) sentence(text string) string {
	if !c.options.ShowSecrets {
		text = secret.Text(text)
	}
	return show.Terminal(text)
}

// deliver writes the files, or prints their patch.
func (c *patchCommand) deliver(files []patch.File, paths []string) error {
	var diff string
	if c.write {
		if slices.ContainsFunc(files, func(file patch.File) bool { return isStreamName(file.Name) }) {
			return errors.New("--write needs files on disk; leave it out to see the patch")
		}
		if err := patch.Write(files); err != nil {
			return err
		}
		for _, file := range files {
			c.sayf("wrote %s", file.Name)
		}
	} else {
		diff = c.unified(files, paths)
	}
	var out strings.Builder
	for _, line := range c.account {
		if !c.write {
			out.WriteString("# ")
		}
		out.WriteString(c.sentence(line) + "\n")
	}
	_, err := fmt.Fprint(c.stdout, out.String()+diff)
	return err
}

func isStreamName(name string) bool { return name == "<stdin>" || strings.HasPrefix(name, "/dev/fd/") }

func (c *patchCommand) unified(files []patch.File, paths []string) string {
	base := patchBase(files, paths)
	if base != "." {
		c.notef("the files lie outside the working directory, so the patch names them from %s", base)
	}
	var whole strings.Builder
	for _, file := range files {
		if name, err := filepath.Rel(base, file.Name); err == nil {
			file.Name = filepath.ToSlash(name)
		}
		text, exact := file.Unified(c.options.ShowSecrets)
		if whole.WriteString(text); !exact {
			c.notef("the patch of %s has a secret redacted, and will not apply; use --write or --show-secrets", file.Name)
		}
	}
	if out, ok := c.stdout.(*os.File); !c.color() && (!ok || !term.IsTerminal(int(out.Fd()))) {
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
