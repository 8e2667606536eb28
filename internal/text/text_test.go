package text

import (
	"strings"
	"testing"

	"ctrdlint/merge/source"
)

func spanOf(file *source.File, part string) source.Span {
	start := strings.Index(string(file.Data), part)
	return source.Span{File: file, Start: start, End: start + len(part)}
}

func TestOriginLeadsThroughNestedFiles(t *testing.T) {
	script := &source.File{Name: "setup.sh", Data: []byte("cat <<EOF\nroot = 1\nstate = $DIR\nEOF\nconfig default\n")}
	inner := Concat(
		Of(spanOf(script, "root = 1\nstate = ")),
		Placeholder("DIR", spanOf(script, "$DIR")),
		Default("\ntemp = ''\n", spanOf(script, "config default")),
	).File("inner")
	outer := OfFile(inner).Slice(len("root = 1\n"), len(inner.Data)).File("outer")

	for part, want := range map[string]string{"state": "state", "__unknown_DIR__": "$DIR", "temp": "config default"} {
		if got := spanOf(outer, part).Origin(); got.File != script || got.Text() != want {
			t.Errorf("the origin of %q is %q, want %q", part, got.Text(), want)
		}
	}
	if IsKnown(outer.Line(1)) || !IsKnown(outer.Line(2)) {
		t.Error("only the first line should be unknown")
	}
}

func TestUnquoteFindsEachLine(t *testing.T) {
	const value = "[a]\n  b = \"c\"\n\nnone = 1\n"
	for raw, wantLine := range map[string]int{
		"    [a]\n      b = \"c\"\n\n    none = 1\n":         4,
		"    [a]\r\n      b = \"c\"\r\n\r\n    none = 1\r\n": 4,
		`"[a]\n  b = \"c\"\n\nnone = 1\n"`:                   1,
	} {
		stored := &source.File{Name: "f", Data: []byte(raw)}
		made := Unquote(source.Span{File: stored, End: len(raw)}, value).File("inner")
		origin := spanOf(made, "none").Origin()
		if string(made.Data) != value || origin.Line() != wantLine || origin.Text() != "none" {
			t.Errorf("%q gives %q, and the last key at %q on line %d", raw, made.Data, origin.Text(), origin.Line())
		}
	}
}
