package fix

import (
	"cmp"
	"slices"
	"strings"

	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// line is a line of an assembled file.
type line struct {
	text   string
	pieces text.Text
	// via is what printed the whole line, if a variable or an include supplies it.
	via source.Span
	// outer is the line of the source, with its ending, that makes this line and nothing else; or the zero Span.
	outer source.Span
}

// linesOf returns the lines of an assembled file, and those that it is to have.
func linesOf(file edited) (before []line, after []string) {
	for _, pieces := range text.OfFile(file.File).Lines() {
		each := line{text: pieces.String(), pieces: pieces}
		content := slices.DeleteFunc(slices.Clone(pieces), func(p text.Piece) bool {
			return strings.TrimSpace(p.Data) == ""
		})
		if len(content) == 0 {
			content = pieces
		}
		if !slices.ContainsFunc(content, func(p text.Piece) bool { return p.Via != content[0].Via }) {
			each.via = content[0].Via
		}
		each.outer = each.outerLine(content)
		before = append(before, each)
	}
	return before, slices.Collect(strings.Lines(string(file.after)))
}

func textsOfLines(lines []line) []string {
	texts := make([]string, len(lines))
	for i, each := range lines {
		texts[i] = each.text
	}
	return texts
}

// owns reports whether a piece is the line's own text, and not a value that is put into it.
func (l line) owns(piece text.Piece) bool { return piece.Kind == text.Literal && piece.Via == l.via }

// isLiteral reports whether a range of the line, but for white space, is its own text.
func (l line) isLiteral(start, end int) bool {
	return !slices.ContainsFunc(l.pieces.Slice(start, end), func(piece text.Piece) bool {
		return !l.owns(piece) && strings.TrimSpace(piece.Data) != ""
	})
}

// outerLine finds the line of the source that holds the content, placeholders included, and otherwise only white space.
func (l line) outerLine(content text.Text) source.Span {
	at := slices.IndexFunc(content, l.owns)
	if at < 0 {
		return source.Span{}
	}
	file, number := content[at].Span.File, content[at].Span.Line()
	outer := file.Line(number)
	covered := outer.Start
	for _, piece := range content {
		place := piece.Span
		if !l.owns(piece) {
			place = cmp.Or(piece.Via, piece.Span)
		}
		if place.File != file || place.Line() != number || piece.Kind == text.Builtin {
			return source.Span{}
		}
		if place.Start > covered && !isBlank(file.Data[covered:place.Start]) {
			return source.Span{}
		}
		covered = max(covered, place.End)
	}
	if covered < outer.End && !isBlank(file.Data[covered:outer.End]) {
		return source.Span{}
	}
	outer.End = len(file.Data)
	if next := file.Line(number + 1); next.Start > outer.Start {
		outer.End = next.Start
	}
	return outer
}

func isBlank(data []byte) bool { return strings.TrimSpace(string(data)) == "" }

// margin returns the indentation that the source has beyond the line's own, as in a YAML block.
func (l line) margin() string {
	indent := func(text string) string { return text[:len(text)-len(strings.TrimLeft(text, " \t"))] }
	outer := l.outer
	// A blank line need not have the margin, so the nearest other above it tells.
	for number := outer.Line(); strings.TrimSpace(outer.Text()) == "" && number > 1; number-- {
		outer = outer.File.Line(number - 1)
	}
	return strings.TrimSuffix(indent(outer.Text()), indent(l.text))
}

func (l line) newline() string {
	if first := l.outer.File.Line(1); first.End < len(first.File.Data) && first.File.Data[first.End] == '\r' {
		return "\r\n"
	}
	return "\n"
}

// isLiteral reports whether a span takes nothing from a variable.
func isLiteral(span source.Span) bool {
	return !slices.ContainsFunc(text.Of(span), func(piece text.Piece) bool {
		return piece.Kind != text.Builtin && (piece.Kind != text.Literal || !piece.Via.IsZero())
	})
}

// isOneRun reports whether pieces follow one another in their source.
func isOneRun(pieces text.Text) bool {
	for i, piece := range pieces {
		if piece.Kind != text.Literal ||
			i > 0 && (piece.Span.File != pieces[0].Span.File || piece.Span.Start != pieces[i-1].Span.End) {
			return false
		}
	}
	return true
}

func isHeader(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "[") }

// cutPair splits a line after its equals sign. Any other line is all key.
func cutPair(line string) (key, value string) {
	equals := strings.IndexByte(line, '=')
	if equals < 0 || isHeader(line) {
		return line, ""
	}
	return line[:equals+1], strings.TrimSpace(line[equals+1:])
}
