package tomldoc_test

import (
	"fmt"
	"testing"

	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge/source"
)

func TestLines(t *testing.T) {
	file := &source.File{Data: []byte("a = '#' # one\r\nb = \"\"\"\n# text\n\"\"\" # two\nc: it's # three")}
	var got []string
	for line := range tomldoc.Lines(file) {
		got = append(got, fmt.Sprintf("%q %v", line.Comment.Text(), line.InString))
	}
	if want := `["# one" false "" false "" true "# two" true "# three" false]`; fmt.Sprint(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
