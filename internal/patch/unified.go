// Package patch shows changes to files as a unified diff.
package patch

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"ctrdlint/internal/secret"
	"ctrdlint/merge/source"
)

// File is a change to one file.
type File struct {
	// Name is the path from the working directory. It holds no link.
	Name string
	// Before is nil for a file that does not exist yet.
	Before, After []byte
	// SecretsBefore and SecretsAfter are the places from which assembled files get their secrets: see secret.Origins.
	SecretsBefore, SecretsAfter []source.Span
	// Values are the secrets to mask wherever they stand. It may be nil.
	Values *secret.Set
}

// Unified returns the change as `git apply` and `patch -p1` read it in the folder base. Context that holds
// a secret is left out. A secret that the patch needs is redacted, and exact is then false.
func (f File) Unified(base string, showSecrets bool) (text string, exact bool) {
	before, after := lines(f.Before), lines(f.After)
	shownBefore, shownAfter := before, after
	if !showSecrets {
		shownBefore, shownAfter = f.masked(f.Before, f.SecretsBefore), f.masked(f.After, f.SecretsAfter)
	}
	isSecret := func(line Line) bool { return line.Text(before, after) != line.Text(shownBefore, shownAfter) }
	name := f.Name
	if relative, err := filepath.Rel(base, name); err == nil {
		name = filepath.ToSlash(relative)
	}
	// With no `diff --git` line, git takes the names from the working directory and not from the repository's top.
	var out strings.Builder
	if f.Before == nil {
		out.WriteString("--- /dev/null\n")
	} else {
		out.WriteString("--- " + quoteName("a/"+name) + "\n")
	}
	out.WriteString("+++ " + quoteName("b/"+name) + "\n")
	exact = true
	for _, whole := range Hunks(before, after) {
		for _, hunk := range splitAt(whole, isSecret) {
			exact = exact && !slices.ContainsFunc(hunk, isSecret)
			out.WriteString(hunk.Header() + "\n")
			for _, line := range hunk {
				shown := line.Text(shownBefore, shownAfter)
				out.WriteString(shown)
				if !strings.HasSuffix(shown, "\n") {
					out.WriteString("\n\\ No newline at end of file\n")
				}
			}
		}
	}
	return out.String(), exact
}

// Changes returns the runs of lines that the change replaces, with their secrets redacted unless those are to be shown.
func (f File) Changes(showSecrets bool) []Change {
	if showSecrets {
		return Changes(lines(f.Before), lines(f.After))
	}
	return Changes(f.masked(f.Before, f.SecretsBefore), f.masked(f.After, f.SecretsAfter))
}

func (f File) masked(data []byte, origins []source.Span) []string {
	return lines(f.Values.Find(&source.File{Name: f.Name, Data: data}, origins).Apply(data))
}

func lines(data []byte) []string { return slices.Collect(strings.Lines(string(data))) }

// splitAt cuts some context lines out of a hunk. The line after a change has to stay, since git
// takes a hunk that ends in a change to end the file.
func splitAt(hunk Hunk, unwanted func(Line) bool) []Hunk {
	var hunks []Hunk
	start, changes := 0, false
	for i, line := range hunk {
		switch {
		case line.Mark != ' ':
			changes = true
		case unwanted(line) && (i == 0 || hunk[i-1].Mark == ' '):
			if changes {
				hunks = append(hunks, hunk[start:i])
			}
			start, changes = i+1, false
		}
	}
	if changes {
		hunks = append(hunks, hunk[start:])
	}
	return hunks
}

// quoteName spells a name as git does.
func quoteName(name string) string {
	var escaped strings.Builder
	for _, b := range []byte(name) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			fmt.Fprintf(&escaped, `\%03o`, b)
		} else {
			escaped.WriteByte(b)
		}
	}
	switch {
	case escaped.Len() > len(name):
		return `"` + escaped.String() + `"`
	case strings.Contains(name, " "):
		return name + "\t"
	default:
		return name
	}
}
