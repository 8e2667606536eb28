package erb

import (
	"path"
	"strings"
	"testing"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/testing/fixture"
	"ctrdlint/internal/testing/plantest"
	"ctrdlint/internal/testing/templatetest"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

func render(node *plan.Machine, file *source.File) (text.Text, error) {
	parsed, err := Parse(file)
	if err != nil {
		return nil, err
	}
	return parsed.Render(node), nil
}

func TestERB(t *testing.T) { templatetest.Run(t, "examples.erb", render) }

func TestEPP(t *testing.T) { templatetest.Run(t, "examples.epp", render) }

func TestVariablesAroundATemplate(t *testing.T) {
	plantest.Run(t, func(_ *plan.Repo, file *source.File) []plan.Plan {
		return []plan.Plan{{Part: path.Base(file.Name), Run: func(node *plan.Machine) {
			rendered, err := render(node, file)
			fixture.Must(t, err)
			node.Write(plan.DefaultConfig, rendered, file.Line(1))
		}}}
	})
}

func TestLimits(t *testing.T) {
	for written, want := range map[string]string{
		strings.Repeat("<% if 1 %>", 300):                                          "error: line 1: blocks nest too deeply",
		"<% " + strings.Repeat(";", maxTokens+1) + " %>":                           "error: it has too many tokens",
		"<%= " + strings.Repeat("(", 300) + "1" + strings.Repeat(")", 300) + " %>": "?",
	} {
		fixture.Equal(t, templatetest.Result("a.erb", written, render), want)
	}
}
