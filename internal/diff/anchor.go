package diff

import (
	"cmp"
	"slices"
	"strings"

	"ctrdlint/internal/check"
	"ctrdlint/internal/patch"
	"ctrdlint/internal/text"
	"ctrdlint/lint"
	"ctrdlint/merge/source"
)

// Edits knows which lines of the working tree's files differ from the base.
type Edits struct {
	readBase func(name string) []byte
	// changed holds the numbers of each file's new lines, in order, less comments and blank lines.
	changed map[string][]int
}

// NewEdits takes a function that returns a file's content on the base, or nil.
func NewEdits(readBase func(name string) []byte) *Edits {
	return &Edits{readBase: readBase, changed: map[string][]int{}}
}

func (e *Edits) linesOf(file *source.File) []int {
	numbers, known := e.changed[file.Name]
	if known {
		return numbers
	}
	split := func(data []byte) []string { return strings.Split(strings.ReplaceAll(string(data), "\r\n", "\n"), "\n") }
	after := split(file.Data)
	for _, hunk := range patch.Hunks(split(e.readBase(file.Name)), after) {
		for _, line := range hunk {
			if line.Mark != '+' {
				continue
			}
			if isStatement(after[line.After]) {
				numbers = append(numbers, line.After+1)
			}
		}
	}
	e.changed[file.Name] = numbers
	return numbers
}

// within returns a span if it starts on a changed line, or else the first such line in it, or no place.
func (e *Edits) within(span source.Span) source.Span {
	span = span.Origin()
	if span.IsZero() || span.File.Assumed {
		return source.Span{}
	}
	numbers := e.linesOf(span.File)
	at, starts := slices.BinarySearch(numbers, span.Line())
	switch {
	case starts:
		return span
	case at < len(numbers) && span.File.Line(numbers[at]).Start < span.End:
		return span.File.Line(numbers[at])
	default:
		return source.Span{}
	}
}

// Culprit returns the changed line of a target that most likely brings about a finding whose own
// places are untouched: the pin, a version, an import, or failing those the first change of all.
func (e *Edits) Culprit(replay *check.Replay) source.Span {
	result := replay.Result
	candidates := []source.Span{replay.Target.Pin}
	for _, file := range result.Files {
		candidates = append(candidates, file.VersionSpan, file.ImportedBy)
	}
	for _, file := range result.Files {
		whole := source.Span{File: file.Source, End: len(file.Source.Data)}
		if file.Source.Assumed {
			continue
		}
		for _, piece := range text.Of(whole) {
			candidates = append(candidates, piece.Span)
		}
	}
	for _, file := range replay.Variants[0].Sources() {
		candidates = append(candidates, source.Span{File: file, End: len(file.Data)})
	}
	anchor := e.first(candidates)
	if anchor.IsZero() {
		return anchor
	}
	return anchor.File.Line(anchor.Line())
}

func (e *Edits) first(candidates []source.Span) source.Span {
	for _, candidate := range candidates {
		anchor := e.within(candidate)
		if !anchor.IsZero() {
			return anchor
		}
	}
	return source.Span{}
}

// Anchor moves a finding to a changed line, since a pull request shows no other, and keeps its own
// place as the first related one. If no line is to blame, as when a file was deleted, it stays.
func (e *Edits) Anchor(finding lint.Finding, culprit source.Span) lint.Finding {
	candidates := []source.Span{finding.Span}
	for _, related := range finding.Related {
		candidates = append(candidates, related.Span)
	}
	for _, write := range finding.Writes {
		candidates = append(candidates, write.Span, write.Cause, write.Header)
	}
	anchor := cmp.Or(e.first(candidates), culprit)
	if !anchor.IsZero() && anchor != finding.Span {
		own := lint.Related{Span: finding.Span, Message: cmp.Or(finding.Label, "the finding is about this line")}
		if !finding.Span.IsZero() && !finding.Span.File.Assumed {
			finding.Related = append([]lint.Related{own}, finding.Related...)
		}
		finding.Span, finding.Label = anchor, "new with this change"
	}
	return finding
}
