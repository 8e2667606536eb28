package secret

import (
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
		for _, piece := range text.Of(found) {
			if piece.Kind != text.Unknown && !piece.Span.IsZero() {
				origins = append(origins, piece.Span)
			}
		}
	}
	return origins
}
