package cli

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ctrdlint/internal/inspect"
	"ctrdlint/internal/reference"
	"ctrdlint/internal/testing/fixture"
)

var update = flag.Bool("update", false, "rewrite docs/rules.md, docs/keys.md, and the output that the docs show in full")

// The docs show output in two ways: after a `$ ctrdlint` line of a console block, which a `$ cd` may
// precede, and, for Markdown that is to be rendered, between two comments.
var shownOutput = []*regexp.Regexp{
	regexp.MustCompile("(?s)```console\n(?:\\$ cd (?P<dir>\\S+)\n)?\\$ ctrdlint (?P<args>[^\n]*)\n(?P<output>.*?)```"),
	regexp.MustCompile(`(?s)<!-- output of: ctrdlint (?P<args>[^\n]*) -->\n(?P<output>.*?)\n<!-- end of output -->`),
}

var (
	link       = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	codeBlock  = regexp.MustCompile("(?ms)^```.*?^```")
	heading    = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInSlugs = regexp.MustCompile(`[^\w -]`)
)

// TestDocs keeps the rule reference, every shown output and every link true.
func TestDocs(t *testing.T) {
	t.Chdir("../..")
	pages, _ := filepath.Glob("docs/*.md")
	readme := readPage(t, "README.md")
	for _, page := range pages {
		if !strings.Contains(readme, "]("+page+")") {
			t.Errorf("README.md does not link to %s", page)
		}
	}
	for _, page := range append(pages, "README.md", "CHANGELOG.md", "fixtures/README.md") {
		t.Run(filepath.ToSlash(page), func(t *testing.T) {
			got := readPage(t, page)
			want := withRealOutput(t, got)
			if page == "docs/rules.md" {
				want = inspect.Reference(everyRule())
			}
			if page == "docs/keys.md" {
				want = reference.Page()
			}
			switch {
			case got == want:
			case *update:
				fixture.Must(t, os.WriteFile(page, []byte(want), 0o644))
			default:
				t.Errorf("out of date; run this test with -update (-page +real):\n%s", cmp.Diff(got, want))
			}
			checkLinks(t, page, want)
		})
	}
}

func readPage(t *testing.T, page string) string {
	t.Helper()
	data, err := os.ReadFile(page)
	fixture.Must(t, err)
	return string(data)
}

func checkLinks(t *testing.T, page, text string) {
	t.Helper()
	for _, match := range link.FindAllStringSubmatch(codeBlock.ReplaceAllString(text, ""), -1) {
		file, anchor := page, match[2]
		if match[1] != "" {
			file = filepath.Join(filepath.Dir(page), match[1])
		}
		_, err := os.Stat(file)
		if err != nil {
			t.Errorf("links to %s, which does not exist", file)
		} else if anchor != "" && !slices.Contains(anchorsOf(readPage(t, file)), anchor) {
			t.Errorf("links to #%s, which is not a heading of %s", anchor, file)
		}
	}
}

// anchorsOf names a page's headings as GitHub does.
func anchorsOf(text string) []string {
	var anchors []string
	for _, match := range heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(text, ""), -1) {
		words := notInSlugs.ReplaceAllString(strings.ToLower(match[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

// withRealOutput returns a page with the real output of each command. An excerpt is checked, and stays as it is.
func withRealOutput(t *testing.T, page string) string {
	t.Helper()
	for _, pattern := range shownOutput {
		page = pattern.ReplaceAllStringFunc(page, func(block string) string {
			at := pattern.FindStringSubmatchIndex(block)
			part := func(template string) string { return string(pattern.ExpandString(nil, template, block, at)) }
			shown, printed := part("$output"), outputOf(t, part("./$dir"), part("$args"))
			if !strings.Contains("\n"+shown, ellipsis) {
				start := at[2*pattern.SubexpIndex("output")]
				return block[:start] + printed + block[start+len(shown):]
			}
			if !isExcerpt(shown, printed) {
				t.Errorf("ctrdlint %s does not print the excerpt that is shown, but:\n%s", part("$args"), printed)
			}
			return block
		})
	}
	return page
}

func outputOf(t *testing.T, dir, args string) string {
	t.Helper()
	top, err := os.Getwd()
	fixture.Must(t, err)
	t.Chdir(dir)
	defer t.Chdir(top)
	var stdout, stderr bytes.Buffer
	if Main(wordsOf(args), strings.NewReader(""), &stdout, &stderr) == exitCannotRun {
		t.Errorf("ctrdlint %s: %s", args, &stderr)
	}
	return stdout.String()
}

// wordsOf splits a command line at its spaces, except between single quotes.
func wordsOf(line string) []string {
	words := regexp.MustCompile(`'[^']*'|\S+`).FindAllString(line, -1)
	for i, word := range words {
		words[i] = strings.Trim(word, "'")
	}
	return words
}

// ellipsis is the line that stands for any lines.
const ellipsis = "\n...\n"

func isExcerpt(shown, printed string) bool {
	parts := strings.Split("\n"+shown, ellipsis)
	for i := range parts {
		parts[i] = regexp.QuoteMeta(parts[i])
	}
	return regexp.MustCompile(`(?s)^` + strings.Join(parts, `\n(.*\n)?`) + `$`).MatchString("\n" + printed)
}
