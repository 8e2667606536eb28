package cli

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ctrdlint/internal/inspect"
)

var update = flag.Bool("update", false, "rewrite docs/rules.md, and the output that the docs show in full")

// The docs show output in two ways: after a `$ ctrdlint` line of a console block, and, for
// Markdown that is to be rendered, between two comments.
var shownOutput = []*regexp.Regexp{
	regexp.MustCompile("(?s)```console\n\\$ (?:go run ./cmd/)?ctrdlint ([^\n]*)\n(.*?)```"),
	regexp.MustCompile(`(?s)<!-- output of: ctrdlint ([^\n]*) -->\n(.*?)\n<!-- end of output -->`),
}

var link = regexp.MustCompile(`\]\(([^):#]+)(?:#[^)]*)?\)`)

// TestDocs keeps the rule reference, every shown output and every link true.
func TestDocs(t *testing.T) {
	t.Chdir("../..")
	pages, _ := filepath.Glob("docs/*.md")
	for _, page := range append(pages, "README.md", "fixtures/README.md") {
		data, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		want := withRealOutput(t, string(data))
		if page == "docs/rules.md" {
			want = inspect.Reference(everyRule())
		}
		if diff := cmp.Diff(string(data), want); diff != "" && !*update {
			t.Errorf("%s is out of date; run this test with -update (-page +real):\n%s", page, diff)
		} else if diff != "" {
			if err := os.WriteFile(page, []byte(want), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		for _, match := range link.FindAllStringSubmatch(want, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), match[1])); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, match[1])
			}
		}
	}
}

func withRealOutput(t *testing.T, page string) string {
	t.Helper()
	for _, pattern := range shownOutput {
		page = pattern.ReplaceAllStringFunc(page, func(block string) string {
			at := pattern.FindStringSubmatchIndex(block)
			args, shown := strings.Fields(block[at[2]:at[3]]), block[at[4]:at[5]]
			var stdout, stderr bytes.Buffer
			if Main(args, strings.NewReader(""), &stdout, &stderr) == exitCannotRun {
				t.Errorf("ctrdlint %s: %s", args, &stderr)
			}
			// A line of three dots stands for any lines.
			if parts := strings.Split("\n"+shown, "\n...\n"); len(parts) > 1 {
				for i := range parts {
					parts[i] = regexp.QuoteMeta(parts[i])
				}
				if !regexp.MustCompile(`(?s)^` + strings.Join(parts, `\n(.*\n)?`) + `$`).MatchString("\n" + stdout.String()) {
					t.Errorf("ctrdlint %s does not print what is shown:\n%s", args, &stdout)
				}
				return block
			}
			return block[:at[4]] + stdout.String() + block[at[5]:]
		})
	}
	return page
}
