package yamldoc

import (
	"slices"
	"strings"
	"testing"

	"ctrdlint/merge/source"
)

// walk returns the label and the line of each value called "wanted", and whether a limit was reached.
func walk(t *testing.T, content string) (found []string, isCut bool) {
	t.Helper()
	documents, err := Rendered(&source.File{Name: "a.yaml", Data: []byte(content)})
	if err != nil {
		t.Fatal(err)
	}
	walker := Walker{
		Visit: func(at Visit) bool {
			if at.Name() == "wanted" {
				found = append(found, at.Top().Get("kind").Text()+": "+at.Label()+": "+at.Span().Origin().Text())
			}
			return at.Name() != "closed"
		},
		Embeds: func(value Node) bool { return value.Name() != "script" },
		Limit: func(count, limit int, _ string, _ source.Span) bool {
			isCut = isCut || count > limit
			return count > limit
		},
	}
	walker.Walk(documents...)
	return found, isCut
}

func TestWalk(t *testing.T) {
	found, isCut := walk(t, `kind: Release
metadata: {name: gpu}
closed: {wanted: 0}
script: |
  wanted: 0
line: "wanted: 0"
prose: |
  |
   wanted: 0
pools:
  - name: a
    values: |
      kind: Inner
      wanted: 1
named: {name: b, wanted: 2}
---
wanted: 3
`)
	want := []string{"Release: Release/gpu a Inner: wanted: 1", "Release: Release/gpu: wanted: 2", ": : wanted: 3"}
	if !slices.Equal(found, want) || isCut {
		t.Errorf("found %q, cut %t; want %q", found, isCut, want)
	}
}

func TestWalkStopsAtItsLimit(t *testing.T) {
	found, isCut := walk(t, strings.Repeat("- |\n  wanted: 1\n", maxEmbedded+1))
	if len(found) != maxEmbedded || !isCut {
		t.Errorf("found %d, cut %t; want %d and the limit", len(found), isCut, maxEmbedded)
	}
}
