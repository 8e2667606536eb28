package editor

import (
	"bytes"
	"unicode/utf16"

	"ctrdlint/merge/source"
)

// Position is a place as editors count it: lines from 0, and columns in UTF-16 code units from 0.
type Position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

// Range is the text from one position up to another.
type Range struct {
	Start Position `json:"start"`
	End   Position `json:"end"`
}

// RangeOf returns the positions of a span.
func RangeOf(span source.Span) Range {
	return Range{positionOf(span.File, span.Start), positionOf(span.File, span.End)}
}

func positionOf(file *source.File, offset int) Position {
	offset = min(offset, len(file.Data))
	before := file.Data[:offset]
	position := Position{Line: bytes.Count(before, []byte("\n"))}
	for _, char := range string(before[bytes.LastIndexByte(before, '\n')+1:]) {
		position.Character += utf16.RuneLen(char)
	}
	return position
}

// At returns the empty span at a position. One past the end of its line, or of the file, stands for that end.
func At(file *source.File, position Position) source.Span {
	line := file.Line(position.Line + 1)
	offset, left := line.End, position.Character
	for at, char := range line.Text() {
		if left <= 0 {
			offset = line.Start + at
			break
		}
		left -= utf16.RuneLen(char)
	}
	return source.Span{File: file, Start: offset, End: offset}
}

// moved returns a span as it lies in a later content of its file, and false if the edit touches it.
func moved(span source.Span, later *source.File) (source.Span, bool) {
	before, after := span.File.Data, later.Data
	shift := len(after) - len(before)
	switch {
	case span.End <= len(after) && bytes.Equal(before[:span.End], after[:span.End]):
		return source.Span{File: later, Start: span.Start, End: span.End}, true
	case span.Start+shift >= 0 && bytes.Equal(before[span.Start:], after[span.Start+shift:]):
		return source.Span{File: later, Start: span.Start + shift, End: span.End + shift}, true
	default:
		return source.Span{}, false
	}
}
