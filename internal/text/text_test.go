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
