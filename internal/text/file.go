package text

import (
	"sort"

	"ctrdlint/merge/source"
)

// assembly is a text with an index, so that a lookup does not cost more in a long one.
type assembly struct {
	pieces Text
	// ends has the offset that follows each piece.
	ends []int
}

// Assembly returns the text's origins, for a source.File that holds its bytes.
func (t Text) Assembly() source.Assembly {
	made, end := &assembly{pieces: t, ends: make([]int, len(t))}, 0
	for i, piece := range t {
		end += len(piece.Data)
		made.ends[i] = end
	}
	return made
}

// File returns the text as a file that any parser can read. Of turns its spans back into texts.
func (t Text) File(name string) *source.File {
	data := make([]byte, 0, t.Len())
	for _, piece := range t {
		data = append(data, piece.Data...)
	}
	return &source.File{Name: name, Data: data, Assembly: t.Assembly()}
}

// StoredOr returns the stored file of which the text is the whole, so that what is known of that
// file need not be worked out again. For any other text it is File.
func (t Text) StoredOr(name string) *source.File {
	if len(t) == 1 && t[0].Kind == Literal && len(t[0].Data) == len(t[0].Span.File.Data) {
		return t[0].Span.File
	}
	return t.File(name)
}

// from returns the pieces from the one that holds a byte, and the offset at which they start.
func (a *assembly) from(start int) (Text, int) {
	first := sort.SearchInts(a.ends, start+1)
	if first == len(a.pieces) {
		return nil, 0
	}
	return a.pieces[first:], a.ends[first] - len(a.pieces[first].Data)
}

func (a *assembly) slice(start, end int) Text {
	pieces, offset := a.from(start)
	return pieces.Slice(start-offset, end-offset)
}

// Origin takes an empty range for the byte after it, or at the end of the text for the last.
func (a *assembly) Origin(start, end int) source.Span {
	if start == end && len(a.ends) > 0 {
		start = min(start, a.ends[len(a.ends)-1]-1)
		end = start + 1
	}
	// The first piece nearly always decides, and the range may be a whole file.
	pieces, offset := a.from(start)
	if len(pieces) > 0 && start < end {
		first := pieces[0].cut(start-offset, min(end-offset, len(pieces[0].Data)))
		if first.IsWritten() {
			return first.Span
		}
	}
	return a.slice(start, end).Origin()
}

// IsKnown reports whether a span holds no unknown piece.
func IsKnown(span source.Span) bool {
	return span.IsZero() || span.File.Assembly == nil || Of(span).IsKnown()
}

// FirstLine cuts a span at the end of the line on which it starts.
func FirstLine(span source.Span) source.Span {
	if !span.IsZero() {
		span.End = max(span.Start, min(span.End, span.File.Line(span.Line()).End))
	}
	return span
}
