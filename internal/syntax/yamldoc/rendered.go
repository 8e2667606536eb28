package yamldoc

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// Rendered returns the documents of a file that a template or a script may have made. Where Each
// would stop at a syntax error, it first moves or drops the lines that are wholly unknown, and then
// leaves out only the documents that still do not parse. The error is that of the first one.
func Rendered(file *source.File) ([]Node, error) {
	var documents []Node
	collect := func(document Node) { documents = append(documents, document) }
	err := Each(file, collect)
	_, isSyntax := errors.AsType[*SyntaxError](err)
	if !isSyntax {
		return documents, err
	}
	documents, err = nil, nil
	expansion := newExpansion(file)
	for _, part := range splitDocuments(text.OfFile(asUTF8(file)).Lines()) {
		err = cmp.Or(err, expansion.parse(placeUnknownLines(part).File(file.Name), collect))
	}
	return documents, err
}

func splitDocuments(lines []text.Text) [][]text.Text {
	var parts [][]text.Text
	start := 0
	for i, line := range lines {
		if startsDocument([]byte(line.String())) {
			parts, start = append(parts, lines[start:i]), i
		}
	}
	return append(parts, lines[start:])
}

// placeUnknownLines makes YAML of lines that hold nothing but placeholders, whose true indentation
// is unknown too. One that may belong to a block scalar is indented to stay in it; the others go.
func placeUnknownLines(lines []text.Text) text.Text {
	var placed text.Text
	// header is the column of the key whose block scalar is open, or -1; block is that of its text, or 0.
	header, block := -1, 0
	for i, line := range lines {
		spelled := strings.TrimRight(line.String(), whiteSpace)
		indent := indentOf(spelled)
		switch {
		case spelled == "":
		case !isUnknownLine(line) && header >= 0 && indent > header:
			block = cmp.Or(block, indent)
		case !isUnknownLine(line):
			header, block = blockHeader(spelled), 0
		case header < 0:
			continue
		case indent < max(block, header+1):
			next := nextIndent(lines[i+1:])
			if next <= header && block > 0 {
				continue
			}
			block = cmp.Or(block, max(next, header+1))
			placed = append(placed, text.Derive(strings.Repeat(" ", block-indent), line.Origin())...)
		default:
			block = cmp.Or(block, indent)
		}
		placed = append(placed, line...)
	}
	return placed
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// nextIndent returns the indentation of the first line that has known text, looking a short way only.
func nextIndent(lines []text.Text) int {
	const lookAhead = 32
	for _, line := range lines[:min(len(lines), lookAhead)] {
		if strings.TrimSpace(line.String()) != "" && !isUnknownLine(line) {
			return indentOf(line.String())
		}
	}
	return 0
}

func isUnknownLine(line text.Text) bool {
	return !line.IsKnown() && !slices.ContainsFunc(line, func(piece text.Piece) bool {
		return piece.Kind != text.Unknown && strings.TrimSpace(piece.Data) != ""
	})
}

// blockHeader returns the column of the key or dash whose block scalar a line opens, or -1.
func blockHeader(line string) int {
	bare := strings.TrimRight(line, "+-123456789")
	if !strings.HasSuffix(bare, " |") && !strings.HasSuffix(bare, " >") {
		return -1
	}
	if !strings.Contains(line, ":") {
		return indentOf(line)
	}
	return len(line) - len(strings.TrimLeft(line, " -"))
}
