package provision

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/testing/fixture"
	"ctrdlint/internal/testing/plantest"
	"ctrdlint/merge/source"
)

// plans shows what plantest leaves out as places that were not checked.
func plans(repo *plan.Repo, file *source.File) []plan.Plan {
	all := Plans(repo, file)
	for i, each := range all {
		all[i].Run = func(node *plan.Machine) {
			each.Run(node)
			for _, mistake := range node.InputErrors {
				node.MarkNotChecked(mistake.Span, "(a finding) "+mistake.Message)
			}
			if !node.Installs.IsZero() && !node.Kubernetes.IsZero() {
				node.MarkNotChecked(node.Kubernetes, "(Kubernetes starts)")
			}
		}
	}
	return all
}

func TestRecipes(t *testing.T) { plantest.Run(t, plans) }

// FuzzPlans looks for panics and hangs.
func FuzzPlans(f *testing.F) {
	names, _ := filepath.Glob("testdata/*.txtar")
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		fixture.Must(f, err)
		f.Add(archive.Files[0].Data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		plantest.Describe(t, Plans, fstest.MapFS{"a.yaml": {Data: data}}, "a.yaml")
	})
}

func TestLimits(t *testing.T) {
	var nested strings.Builder
	for level := range 70 {
		fmt.Fprintf(&nested, "Content-Type: multipart/mixed; boundary=%d\n\n--%[1]d\n", level)
	}
	for content, want := range map[string]string{
		nested.String() + "\n/etc/containerd\n":                                          "limit of 64 included documents",
		"# write_files\na:\n" + strings.Repeat("- |\n  b:\n    /etc/containerd/\n", 300): "limit of 256 embedded documents",
	} {
		got := plantest.Describe(t, Plans, fstest.MapFS{"a.yaml": {Data: []byte(content)}}, "a.yaml")
		fixture.Equal(t, strings.Count(got, want), 1)
	}
}
