package lint

import (
	"fmt"
	"strings"
	"testing"

	"ctrdlint/merge/source"
)

func TestSuppressions(t *testing.T) {
	for text, want := range map[string]string{
		"a = 1 # ctrdlint:ignore r why not":                     "[r] why not [1]",
		"#ctrdlint: ignore r, s,t -- why\r\n\r\n# more\r\na=1":  "[r s t] why [1 4]",
		"\ufeff# ctrdlint:ignore r x\n# ctrdlint:ignore s y\na": "[r] x [1 3]; [s] y [2 3]",
		"a = 1\n# ctrdlint:ignore-file r why":                   "[r] why []",
		"# ctrdlint:ignore r":                                   "[r]  [1]",
		"# ctrdlint:disable r why":                              "[]  [1]",
		"name: it's # ctrdlint:ignore r yaml":                   "[r] yaml [1]",
		`a = "\" # ctrdlint:ignore r text"`:                     "",
		"a = '''\n# ctrdlint:ignore r text\n'''":                "",
		"{# ctrdlint:ignore r why #}\n{# more #}\na = 1":        "[r] why [1 3]",
		"a = {{ b }} {#- ctrdlint:ignore r why -#}\nc = 1":      "[r] why [1]",
		"a = 1 {# more #} # ctrdlint:ignore r why":              "[r] why [1]",
		"{{- /* ctrdlint:ignore r why */ -}}\na = 1":            "[r] why [1 2]",
		"{{/* ctrdlint:ignore-file r why */}}":                  "[r] why []",
		"{{!-- ctrdlint:ignore r why --}}\na = 1":               "[r] why [1 2]",
		"<%# ctrdlint:ignore r why -%>\na = 1":                  "[r] why [1 2]",
		"  // ctrdlint:ignore r why\na = 1":                     "[r] why [1 2]",
		"# ctrdlint:ignore r why\nsed -i \\\n  s/a/b/ f\nls":    "[r] why [1 2 3]",
		"# a = 1 {# ctrdlint:ignore r why #}":                   "",
		"# ctrdlint: unknown flag, it said":                     "",
	} {
		var got []string
		for _, each := range Suppressions(&source.File{Data: []byte(text)}) {
			got = append(got, fmt.Sprintf("%v %s %v", each.Rules, each.Reason, each.Lines))
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func FuzzSuppressions(f *testing.F) {
	f.Add("a = \"\"\"\\\n\"\"\" # ctrdlint:ignore r, why\r\n# ctrdlint:")
	f.Fuzz(func(t *testing.T, text string) {
		for _, each := range Suppressions(&source.File{Data: []byte(text)}) {
			comment := each.Span.Text()
			if !strings.Contains(comment, suppressionMark) || strings.Contains(comment, "\n") {
				t.Errorf("%q is not a suppression comment", comment)
			}
		}
	})
}
