// Package templatetest holds a template dialect to files of examples.
//
// Each line of a file is a template, an arrow and its result. In both, "⏎" is a line break. In the result, "?" is an
// unknown text, and "¦" starts each variant after the main one. A line that starts with "//" is a comment.
package templatetest

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/testing/fixture"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

const arrow = " ⇒ "

// variables are given to every example.
const variables = `{"name": "runc", "flag": true, "none": false, "count": 3, "zero": 0, "empty": "", "nothing": null,
"odd": "a<\"b\"", "words": ["b", "a"], "table": {"b": 1, "a": 2}, "rows": [{"id": "x1"}, {"id": "x2"}], "pairs": [[1, 2], [3]]}`

// Render returns a template's text, or why it does not parse.
type Render func(*plan.Machine, *source.File) (text.Text, error)

// Run tests each example in a file of testdata, as a template that has the same name.
func Run(t *testing.T, name string, render Render) {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	fixture.Must(t, err)
	for line := range strings.Lines(string(data)) {
		written, want, isExample := strings.Cut(strings.TrimSuffix(line, "\n"), arrow)
		if !isExample && strings.TrimSpace(line) != "" && !strings.HasPrefix(line, "//") {
			t.Errorf("%q has no arrow", line)
		}
		if got := Result(name, written, render); isExample && got != want {
			t.Errorf("%s%s%s\nwant %s", written, arrow, got, want)
		}
	}
}

// Result returns what one example gives.
func Result(name, written string, render Render) string {
	repo := &plan.Repo{FS: fstest.MapFS{name: {Data: []byte(strings.ReplaceAll(written, "⏎", "\n"))}}}
	run := func(node *plan.Machine) {
		rendered, err := render(node, repo.Read(name))
		if err != nil {
			rendered = text.Derive("error: "+err.Error(), source.Span{})
		}
		node.Write(plan.DefaultConfig, rendered, source.Span{})
	}
	main := plan.Replay(repo, plan.Plan{Run: run}, plan.Inputs{Vars: []*source.File{{Name: "vars.json", Data: []byte(variables)}}})
	var result strings.Builder
	for i, variant := range plan.Explore(main, plan.FewVariants) {
		if i > 0 {
			result.WriteString(" ¦ ")
		}
		file, _ := variant.File(plan.DefaultConfig)
		for _, piece := range file.Text {
			if piece.Kind == text.Unknown {
				piece.Data = "?"
			}
			result.WriteString(strings.ReplaceAll(piece.Data, "\n", "⏎"))
		}
		for _, step := range variant.NotChecked {
			result.WriteString(" (" + step.Why + ")")
		}
	}
	return result.String()
}
