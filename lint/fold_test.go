package lint

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ctrdlint/merge/source"
)

func TestFold(t *testing.T) {
	finding := func(file, instead, target, release string) Finding {
		span := (&source.File{Name: file, Data: []byte("a = 1")}).Line(1)
		return Finding{Rule: "r", Span: span, Related: []Related{{Message: instead}}, Targets: []string{target}, Releases: []string{release}}
	}
	var got []string
	for _, each := range Fold([]Finding{
		finding("b", "3.8", "gpu", "1.7.27"),
		finding("b", "3.8", "cpu", "1.7.9"),
		finding("b", "3.8", "cpu", "1.7.27"),
		finding("b", "3.10", "cpu", "2.1.4"),
		finding("a", "3.8", "cpu", "1.7.9"),
	}) {
		got = append(got, fmt.Sprint(each.Span, each.Targets, each.Releases))
	}
	want := []string{"a:1 [cpu] [1.7.9]", "b:1 [gpu cpu] [1.7.9 1.7.27]", "b:1 [cpu] [2.1.4]"}
	if difference := cmp.Diff(want, got); difference != "" {
		t.Error(difference)
	}
}
