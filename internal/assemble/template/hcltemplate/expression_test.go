package hcltemplate

import (
	"testing"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/assemble/template"
	"ctrdlint/internal/testing/templatetest"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

func TestExamples(t *testing.T) {
	templatetest.Run(t, "examples.tftpl", func(node *plan.Machine, file *source.File) (text.Text, error) {
		parsed, err := ParseTemplate(file)
		if err != nil {
			return nil, err
		}
		e, scope := template.New(node, Dialect()), &template.Scope{}
		for name, value := range e.Overrides(false).All() {
			scope.Set(name.Text.String(), value)
		}
		return e.Print(e.Value(parsed, scope)), nil
	})
}
