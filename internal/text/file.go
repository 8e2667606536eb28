package text

import (
	"io/fs"
	"sort"

	"ctrdlint/merge/source"
)

// FS is a node's file system in which some files are assembled.
type FS interface {
	fs.FS
	// Assembly returns where the bytes of the file at a node path come from, or nil if it is stored as it stands.
	Assembly(nodePath string) source.Assembly
}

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
	return &source.File{Name: name, Data: []byte(t.String()), Assembly: t.Assembly()}
}

func (a *assembly) slice(start, end int) Text {
	first := sort.SearchInts(a.ends, start+1)
	if first == len(a.pieces) {
		return nil
	}
	offset := a.ends[first] - len(a.pieces[first].Data)
	return a.pieces[first:].Slice(start-offset, end-offset)
}

// Origin takes an empty range for the byte after it, or at the end of the text for the last.
func (a *assembly) Origin(start, end int) source.Span {
	if start == end && len(a.ends) > 0 {
		start = min(start, a.ends[len(a.ends)-1]-1)
		end = start + 1
	}
	return a.slice(start, end).Origin()
}

// IsKnown reports whether a span holds no unknown piece.
func IsKnown(span source.Span) bool {
	return span.IsZero() || span.File.Assembly == nil || Of(span).IsKnown()
}
