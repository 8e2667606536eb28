package provision

import (
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"

	"ctrdlint/internal/testing/fixture"
	"ctrdlint/internal/testing/plantest"
)

func TestRecipes(t *testing.T) { plantest.Run(t, Plans) }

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
