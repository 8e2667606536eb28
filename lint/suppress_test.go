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
			if comment := each.Span.Text(); !strings.HasPrefix(comment, "#") || strings.Contains(comment, "\n") {
				t.Errorf("%q is no comment", comment)
			}
		}
	})
}
