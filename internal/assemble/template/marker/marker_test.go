package marker

import (
	"slices"
	"strings"
	"testing"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/testing/fixture"
	"ctrdlint/internal/testing/templatetest"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

func render(node *plan.Machine, file *source.File) (text.Text, error) {
	return Render(node, file, slices.DeleteFunc(Find(file), func(m Marker) bool { return m.IsBare })), nil
}

func TestExamples(t *testing.T) { templatetest.Run(t, "examples.txt", render) }

func TestBareAndBracedMarkers(t *testing.T) {
	file := &source.File{Data: []byte("a = \"IMAGE ${b} $CD\"\nb = @ef@\n")}
	var all, braced []string
	for _, found := range Find(file) {
		all = append(all, found.Name+map[bool]string{true: " (bare)"}[found.IsBare])
	}
	for _, found := range FindBraced(file) {
		braced = append(braced, found.Name)
	}
	fixture.Equal(t, all, []string{"IMAGE (bare)", "b", "CD", "ef"})
	fixture.Equal(t, braced, []string{"b"})
}

func TestLimit(t *testing.T) {
	got := templatetest.Result("a", strings.Repeat("${a}\n", 20_005), render)
	fixture.Equal(t, got, "? (it is past the limit of 20000 markers in one file)")
}
