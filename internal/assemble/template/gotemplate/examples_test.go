package gotemplate

import (
	"strings"
	"testing"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/assemble/template"
	"ctrdlint/internal/testing/templatetest"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// TestExamplesOfHelm gives each example the user's variables, and an unknown as .u. A part that holds the word
// "unrelated", "wanted" or "within" has that relevance.
func TestExamplesOfHelm(t *testing.T) {
	focus := func(at source.Span) Relevance {
		for relevance, word := range []string{Unrelated: "unrelated", Wanted: "wanted", Within: "within"} {
			if word != "" && strings.Contains(at.Text(), word) {
				return Relevance(relevance)
			}
		}
		return Leading
	}
	templatetest.Run(t, "examples.yaml", func(node *plan.Machine, file *source.File) (text.Text, error) {
		parsed, err := Load(node.Repo, file)
		if err != nil {
			return nil, err
		}
		g := New(node, Options{Helm: true, Focus: focus})
		g.Data = g.Overrides(true)
		g.Data.Set("u", template.NewUnknown("u", file.Line(1)))
		return g.Execute(parsed, g.Data), nil
	})
}

func TestExamplesOfNestedData(t *testing.T) {
	const data = `{"a": "{{ .b }}!", "b": "x", "self": "{{ .self }}", "list": ["{{ .b }}"], "json": "{{ toJson .list }}"}`
	templatetest.Run(t, "nested.tmpl", func(node *plan.Machine, file *source.File) (text.Text, error) {
		values, err := template.Load(node.Repo, &source.File{Name: "values.json", Data: []byte(data)})
		return Render(node, file, Options{Data: values, Nested: true}), err
	})
}
