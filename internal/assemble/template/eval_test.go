package template_test

import (
	"fmt"
	"strings"
	"testing"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/assemble/template"
	"ctrdlint/internal/assemble/template/erb"
	"ctrdlint/internal/assemble/template/gotemplate"
	"ctrdlint/internal/testing/templatetest"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

const defaults = `{"flag": false, "word": "true", "name": "a", "empty": "", "size": 3, "none": null, "list": [], "pool": {"gpu": true},
"items": [{"name": "a", "gpu": false}], "password": "hidden", "containerd_version": "v1.7.27", "config": {"containerd_version": 2}}`

// renderWithDefaults gives a Go template the defaults above as .d, the user's variables as .v, and an unknown as .u.
// The result starts with what the variant supposes, and ends with the pins and secrets.
func renderWithDefaults(isHelm bool) templatetest.Render {
	return func(node *plan.Machine, file *source.File) (text.Text, error) {
		parsed, err := gotemplate.Load(node.Repo, file)
		if err != nil {
			return nil, err
		}
		node.Vars = append(node.Vars[:1:1], &source.File{Data: []byte(`{"d": {"given": true}, "u": {"given": 1}}`)})
		values, err := template.Load(node.Repo, &source.File{Name: "defaults.json", Data: []byte(defaults)})
		g := gotemplate.New(node, gotemplate.Options{Helm: isHelm})
		data := template.Pairs(file.Line(1), map[string]template.Value{
			"d": g.SharedDefault("d", values), "v": g.Overrides(true), "u": template.NewUnknown("u", file.Line(1)),
		})
		rendered, after := g.Execute(parsed, data), ""
		for _, pin := range node.Pins {
			after += " pins " + pin.Release
		}
		for _, secret := range node.Secrets {
			after += " hides " + secret.Text()
		}
		when := strings.TrimPrefix(node.When()+": ", ": ")
		return text.Concat(text.Derive(when, source.Span{}), rendered, text.Derive(after, source.Span{})), err
	}
}

func TestExamplesOfForksAndFunctions(t *testing.T) {
	templatetest.Run(t, "examples.gotmpl", renderWithDefaults(true))
}

func TestExamplesInAStrictDialect(t *testing.T) {
	templatetest.Run(t, "examples.tmpl", renderWithDefaults(false))
}

// Ruby's loops and assignments use the statements that Go's templates do not.
func TestStatements(t *testing.T) {
	t.Chdir("erb")
	templatetest.Run(t, "examples.erb", func(node *plan.Machine, file *source.File) (text.Text, error) {
		parsed, err := erb.Parse(file)
		if err != nil {
			return nil, err
		}
		return parsed.Render(node), nil
	})
}

func TestLimits(t *testing.T) {
	var names []string
	for i := range 33 {
		names = append(names, fmt.Sprintf(".d.missing%d", i))
	}
	for written, want := range map[string]string{
		`{{ define "a" }}{{ template "a" . }}{{ end }}{{ template "a" . }}`:           "200 levels of nesting",
		strings.Repeat("{{ range $.v.words }}", 20) + strings.Repeat("{{ end }}", 20): "20000 loop turns",
		`{{ $a := "a" }}` + strings.Repeat(`{{ $a = print $a $a }}`, 30):              "bytes of text and values",
		"{{ if (list " + strings.Join(names, " ") + ") }}{{ end }}":                   "32 defaults",
	} {
		got := templatetest.Result("limit.gotmpl", written, renderWithDefaults(true))
		if !strings.Contains(got, want) {
			t.Errorf("%.40s gives %.200s, and not the limit of %s", written, got, want)
		}
	}
}
