package tomldoc

import (
	"bytes"
	"slices"
	"sort"
	"strconv"
	"strings"

	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// Fit makes TOML of a text whose unknown pieces may stand anywhere, and leaves known statements as they are.
//
// An unknown value or list item gets quotes, and commas where it needs them. An unknown text between
// statements becomes a comment. A name with an unknown piece that repeats gets a number, since it may
// differ each time. What Fit adds is itself unknown, by which IsUntyped and Splices recognise it.
func Fit(content text.Text) text.Text {
	if content.IsKnown() {
		return content
	}
	file := content.File("")
	topLevel := map[string]int{}
	f := &fitter{file: file, data: file.Data, headers: topLevel, keys: topLevel}
	offset := 0
	for _, piece := range content {
		if piece.Kind == text.Unknown && piece.Data != "" {
			f.unknowns = append(f.unknowns, unknown{offset, offset + len(piece.Data), piece})
		}
		offset += len(piece.Data)
	}
	for f.at < len(f.data) {
		f.statement()
	}
	f.copyTo(len(f.data))
	return f.fitted
}

// unknown is an unknown piece with its offsets.
type unknown struct {
	start, end int
	piece      text.Piece
}

// fitter reads a text once, from left to right. It ignores mistakes, which are the parser's to report.
type fitter struct {
	file     *source.File
	data     []byte
	unknowns []unknown

	// at is the next byte to read, and copied the next one to go into fitted.
	at, copied int
	fitted     text.Text
	// headers and keys count the names that have an unknown piece; keys does so since the last header.
	headers, keys map[string]int
}

// unknownIn returns the first unknown piece in a range, or nil.
func (f *fitter) unknownIn(start, end int) *unknown {
	first := sort.Search(len(f.unknowns), func(i int) bool { return f.unknowns[i].end > start })
	if first == len(f.unknowns) || f.unknowns[first].start >= end {
		return nil
	}
	return &f.unknowns[first]
}

func (f *fitter) unknownHere() *unknown { return f.unknownIn(f.at, f.at+1) }

func (f *fitter) copyTo(end int) {
	f.fitted = append(f.fitted, text.Of(source.Span{File: f.file, Start: f.copied, End: end})...)
	f.copied = end
}

// insert adds bytes at an offset, on account of an unknown piece.
func (f *fitter) insert(at int, data string, cause *unknown) {
	f.copyTo(at)
	piece := cause.piece
	piece.Data = data
	f.fitted = append(f.fitted, piece)
}

// peek returns the next byte, and a line feed at the end of the text.
func (f *fitter) peek() byte {
	if f.at >= len(f.data) {
		return '\n'
	}
	return f.data[f.at]
}

func (f *fitter) skip(set string) {
	for f.at < len(f.data) && strings.IndexByte(set, f.data[f.at]) >= 0 {
		f.at++
	}
}

// find returns the offset of the next of some bytes outside strings, or else of the end of the line's code.
func (f *fitter) find(set string) int {
	at := f.at
	for at < len(f.data) && strings.IndexByte(set, f.data[at]) < 0 && f.data[at] != '#' && f.data[at] != '\n' {
		if isQuote(f.data[at]) {
			at = stringEnd(f.data, at)
		} else {
			at++
		}
	}
	return at
}

// trimmed returns an end that leaves out the space before it.
func (f *fitter) trimmed(end int) int {
	return f.at + len(bytes.TrimRight(f.data[f.at:end], " \t\r"))
}

func (f *fitter) statement() {
	f.skip(" \t\r\n" + byteOrderMark)
	start, end := f.at, f.find("=[")
	first := f.unknownIn(start, end)
	isPair := end < len(f.data) && f.data[end] == '='
	switch {
	case f.peek() == '#':
		f.at = lineEnd(f.data, f.at)
	case f.peek() == '[':
		f.header()
	case first != nil && first.start == start && (!isPair || f.isWordAfter(first.end)):
		f.splice(first, first.end)
	case first != nil && !isPair:
		f.splice(first, f.find(""))
	case isPair:
		f.pair(end, 0)
		f.endLine()
	default:
		f.at = f.find("")
	}
}

// isWordAfter reports whether a key of its own follows an offset, and not the rest of a key.
func (f *fitter) isWordAfter(at int) bool {
	rest := bytes.TrimLeft(f.data[at:], " \t")
	return len(rest) < len(f.data)-at && len(rest) > 0 && rest[0] != '=' && rest[0] != '.'
}

// splice turns the text up to an offset into a comment, and gives what follows a line of its own.
func (f *fitter) splice(cause *unknown, end int) {
	f.insert(f.at, "# ", cause)
	f.at = end
	f.skip(" \t\r")
	if f.peek() != '\n' && f.peek() != '#' {
		f.insert(f.at, "\n", cause)
	}
}

// endLine reads what follows a statement on its line.
func (f *fitter) endLine() {
	f.skip(" \t")
	if next := f.unknownHere(); next != nil && f.peek() != '#' {
		f.splice(next, next.end)
	} else {
		f.at = f.find("")
	}
}

func (f *fitter) header() {
	f.keys = map[string]int{}
	isItem := bytes.HasPrefix(f.data[f.at:], []byte("[["))
	f.skip("[")
	end := f.find("]")
	if !isItem {
		f.number(f.headers, end)
	}
	f.at = end
	f.skip("]")
	f.endLine()
}

// number tells a name that ends at an offset from its equals, if it has an unknown piece.
func (f *fitter) number(seen map[string]int, end int) {
	first := f.unknownIn(f.at, end)
	if first == nil {
		return
	}
	name := string(f.data[f.at:f.trimmed(end)])
	seen[name]++
	if seen[name] > 1 {
		f.insert(min(first.end, end), strconv.Itoa(seen[name]), first)
	}
}

func (f *fitter) pair(equals, depth int) {
	f.number(f.keys, equals)
	f.at = equals + 1
	f.skip(" \t")
	f.value(depth)
}

// value reads a value. If that is a bare unknown, it returns the piece.
func (f *fitter) value(depth int) *unknown {
	switch {
	case depth > maxDepth:
		f.at = len(f.data)
	case f.peek() == '[':
		f.list(']', func() *unknown { return f.value(depth + 1) })
	case f.peek() == '{':
		f.list('}', func() *unknown { return f.inlinePair(depth + 1) })
	case isQuote(f.peek()):
		f.at = stringEnd(f.data, f.at)
	case depth > 0:
		return f.bare(f.find(",]}\"' \t"))
	default:
		return f.bare(f.find(""))
	}
	return nil
}

// bare reads an unquoted value that ends at an offset.
func (f *fitter) bare(end int) *unknown {
	start, first := f.at, f.unknownIn(f.at, end)
	if first == nil {
		f.at = end
		return nil
	}
	known := string(f.data[start:max(start, first.start)])
	isNumberAndSpace := strings.HasSuffix(known, " ") && strings.Trim(known, "0123456789 ") == ""
	if isNumberAndSpace || slices.Contains([]string{"true", "false"}, strings.TrimSpace(known)) {
		f.at = first.start // The value is whole, so that the unknown text comes after it.
		return nil
	}
	f.at = f.trimmed(end)
	if !mayStartValue(known) {
		return nil // No text can make this valid, which the parser will say.
	}
	f.insert(start, `"`, first)
	if bytes.ContainsAny(f.data[start:f.at], "\"\\\n") { // These would end the string.
		f.insert(start, first.piece.Data, first)
		f.copied = f.at
	}
	f.insert(f.at, `"`, first)
	return first
}

// mayStartValue reports whether a number, a date or a boolean may start with some bytes.
func mayStartValue(known string) bool {
	for _, word := range []string{"true", "false"} {
		if strings.HasPrefix(word, known) {
			return true
		}
	}
	return strings.ContainsAny(known[:1], "+-0123456789") && !strings.Contains(known, "=")
}

// inlinePair reads a member of an inline table. An unknown text there becomes a key with an unknown value.
func (f *fitter) inlinePair(depth int) *unknown {
	end := f.find("=,}")
	first := f.unknownHere()
	isPair := end < len(f.data) && f.data[end] == '='
	switch {
	case first != nil && (!isPair || f.isWordAfter(first.end)):
		f.number(f.keys, first.end)
		f.at = first.end
		f.insert(f.at, ` = "`+first.piece.Data+`"`, first)
		return first
	case isPair:
		f.pair(end, depth)
	default:
		f.at = end
	}
	return nil
}

// list reads the members of an array or inline table. An unknown one may bring the comma on either side of it.
func (f *fitter) list(closing byte, member func() *unknown) {
	var last *unknown
	lastEnd := -1 // The end of a member that no comma has followed yet.
	for f.at++; f.at < len(f.data); {
		f.skip(" \t\r\n")
		switch start := f.at; f.peek() {
		case closing:
			f.at++
			return
		case '#':
			f.at = lineEnd(f.data, f.at)
		case ',':
			f.at, lastEnd = f.at+1, -1
		default:
			if next := f.unknownHere(); lastEnd >= 0 && next != nil {
				f.insert(lastEnd, ",", next)
			} else if lastEnd >= 0 && last != nil {
				f.insert(lastEnd, ",", last)
			}
			last = member()
			lastEnd = f.at
			if f.at == start {
				return
			}
		}
	}
}
