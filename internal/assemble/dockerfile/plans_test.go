package dockerfile

import (
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"

	"ctrdlint/internal/testing/fixture"
	"ctrdlint/internal/testing/plantest"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

func TestDockerfiles(t *testing.T) { plantest.Run(t, Plans) }

func textOf(data string) text.Text { return text.OfFile(&source.File{Name: "f", Data: []byte(data)}) }

func TestExpansion(t *testing.T) {
	words := expander{vars: map[string]text.Text{"A": textOf("a b"), "EMPTY": nil}, escape: '\\'}
	for word, want := range map[string]string{
		`$A/${A}`: "a b/a b", `'$A'"$A's"`: "$Aa b's", `\$A\ "\n\""`: `$A \n"`, `$ $-${`: "$ $-${",
		`${NONE:-${A}}`: "a b", `${EMPTY:-x}${EMPTY-y}`: "x", `${A:+x}${NONE:+y}${EMPTY+z}`: "xz",
		`$NONE`: "__unknown_NONE__", `${A#a}`: "__unknown_A__",
	} {
		if got := words.expand(textOf(word)).String(); got != want {
			t.Errorf("%s gives %q, want %q", word, got, want)
		}
	}
}

func TestAVariableCannotGrowWithoutEnd(t *testing.T) {
	file := "FROM a\nENV A=x\n" + strings.Repeat("ENV A=$A$A$A\n", 100) +
		"COPY <<E /etc/containerd/config.toml\n$A\nE\n"
	got := plantest.Describe(t, Plans, fstest.MapFS{"Dockerfile": {Data: []byte(file)}}, "Dockerfile")
	if !strings.Contains(got, "__unknown_long_value__") || len(got) > 2*maxExpanded {
		t.Errorf("got %d bytes: %.200s", len(got), got)
	}
}

// FuzzPlans looks for panics and hangs, and for instructions that are not where they claim to be.
func FuzzPlans(f *testing.F) {
	names, _ := filepath.Glob("testdata/*.txtar")
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		fixture.Must(f, err)
		f.Add(archive.Files[0].Data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		instructions, _ := newParser(&source.File{Data: data}).all()
		for _, step := range instructions {
			for _, piece := range step.rest {
				if piece.Span.Text() != piece.Data || piece.Span.Start < step.at.Start {
					t.Fatalf("%q is said to stand at %d", piece.Data, piece.Span.Start)
				}
			}
		}
		plantest.Describe(t, Plans, fstest.MapFS{"Dockerfile": {Data: data}, "files/a.toml": {}}, "Dockerfile")
	})
}
