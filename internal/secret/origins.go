package secret

import (
	"cmp"
	"strings"

	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// Origins returns the places in the repository that supply the secrets of an assembled file. There a
// secret may be escaped, encoded or the value of a variable of any name, so only the assembled text tells.
func Origins(file *source.File) []source.Span {
	if file.Assembly == nil {
		return nil
	}
	var origins []source.Span
	for _, found := range Find(file.Data).Spans(file) {
		for _, piece := range plainPieces(text.Of(found)) {
			if piece.Kind != text.Unknown && !piece.Span.IsZero() {
				origins = append(origins, piece.Span)
			}
		}
	}
	return origins
}

// plainPieces returns the pieces of a text, and those of the texts that it encodes. Of an encoded login it
// leaves out the user name.
func plainPieces(value text.Text) text.Text {
	var pieces text.Text
	for _, piece := range value {
		if piece.Plain == nil {
			pieces = append(pieces, piece)
			continue
		}
		plain := *piece.Plain
		for _, inner := range plainPieces(plain.Slice(strings.IndexByte(plain.String(), ':')+1, plain.Len())) {
			inner.Via = cmp.Or(inner.Via, piece.Via, piece.Span)
			pieces = append(pieces, inner)
		}
	}
	return pieces
}
