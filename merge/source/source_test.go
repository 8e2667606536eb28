package source_test

import (
	"encoding/json"
	"strings"
	"testing"

	"ctrdlint/merge/source"
)

func TestPlaces(t *testing.T) {
	long := strings.Repeat("é", 3000)
	file := &source.File{Name: "f", Data: []byte("a\r\né = 1\n" + long + "x")}
	for offset, want := range map[int][2]int{0: {1, 1}, 3: {2, 1}, 6: {2, 3}, len(file.Data) - 1: {3, 3001}} {
		if span := (source.Span{File: file, Start: offset, End: offset}); [2]int{span.Line(), span.Column()} != want {
			t.Errorf("offset %d is at %d:%d, want %v", offset, span.Line(), span.Column(), want)
		}
	}
	if got := file.Line(1).Text() + "|" + file.Line(2).String() + "|" + file.Line(9).Text(); got != "a|f:2|"+long+"x" {
		t.Errorf("got %.40q", got)
	}
}

func TestJSONHoldsNoContent(t *testing.T) {
	file := &source.File{Name: "f", Data: []byte(`password = "hunter2"`)}
	got, err := json.Marshal(file.Line(1))
	if want := `{"File":{"Name":"f","Path":""},"Start":0,"End":20}`; err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}
