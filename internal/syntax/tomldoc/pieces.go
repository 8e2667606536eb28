package tomldoc

import (
	"slices"

	tomlv2 "github.com/pelletier/go-toml/v2"

	"ctrdlint/merge/source"
)

// pieceLength is the number of statements that a parser is asked about at a time.
const pieceLength = 200

// acceptsInPieces reports whether a long document is valid, or false if that takes the parser's verdict
// on the whole. Both parsers look for repeats by comparing each key with all before it, in quadratic
// time. Where no statement affects another, it is enough that they accept every piece.
func (b *builder) acceptsInPieces(length int, accepts func(piece []byte) bool) bool {
	statements := b.document.Statements
	if len(statements) <= length || b.entangled || !b.repeated.IsZero() {
		return false
	}
	var header, above []byte
	start := 0
	for i, statement := range statements {
		if i > 0 && i%length == 0 {
			if !accepts(slices.Concat(above, b.data[start:statement.Span.Start])) {
				return false
			}
			start, above = statement.Span.Start, nil
			if !statement.IsHeader {
				above = slices.Concat(header, []byte("\n"))
			}
		}
		if statement.IsHeader {
			header = b.data[statement.Span.Start:statement.Span.End]
		}
	}
	return accepts(slices.Concat(above, b.data[start:]))
}

func acceptsV1(piece []byte) bool {
	tree, err := loadV1(piece)
	built, buildErr := build(&source.File{Data: piece}, piece, maxItems)
	return err == nil && buildErr == nil && agrees(built.document.Root, tree)
}

func acceptsV2(piece []byte) bool { return unmarshalV2(piece) == nil }

func unmarshalV2(data []byte) error {
	var values map[string]any
	return tomlv2.Unmarshal(data, &values)
}
