package tomldoc

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ctrdlint/merge/source"
)

func TestPiecesAcceptOnlyWhatTheWholeParserDoes(t *testing.T) {
	key := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c", `"a"`, " b "}), 1, 3), func(parts []string) string {
		return strings.Join(parts, ".")
	})
	form := rapid.SampledFrom([]string{"[%s]", "[%s]", "[[%s]]", "%s = 1", "%s = 1 # x", "%s = {}", "%s = { a.b = 1 }", "%s = [{ a = 1 }]", "%s = 1979-13-01"})
	accepted := 0
	rapid.Check(t, func(t *rapid.T) {
		for range 100 {
			var text []byte
			for range rapid.IntRange(2, 5).Draw(t, "statements") {
				text = fmt.Appendf(text, form.Draw(t, "form")+"\n", key.Draw(t, "key"))
			}
			built, err := build(&source.File{Data: text}, text, maxItems)
			for dialect, accepts := range []func([]byte) bool{acceptsV1, acceptsV2} {
				if err == nil && built.acceptsInPieces(1, accepts) {
					if accepted++; !accepts(text) {
						t.Fatalf("dialect %d accepts only the pieces of\n%s", dialect, text)
					}
				}
			}
		}
	})
	if accepted == 0 {
		t.Error("no document was accepted in pieces")
	}
}

func TestALongFileIsRefusedAtTheRightLine(t *testing.T) {
	var long strings.Builder
	for i := range 3 * pieceLength {
		fmt.Fprintf(&long, "k%d = 1\n", i)
	}
	for _, last := range []string{"k0 = 2", "k = 99999999999999999999", "[k0.a]"} {
		for _, dialect := range []Dialect{V1, V2} {
			_, err := Parse(&source.File{Name: "f", Data: []byte(long.String() + last)}, dialect)
			if want := fmt.Sprintf("f:%d: ", 3*pieceLength+1); err == nil || !strings.HasPrefix(err.Error(), want) {
				t.Errorf("%s in dialect %d: got %v", last, dialect, err)
			}
		}
	}
}
