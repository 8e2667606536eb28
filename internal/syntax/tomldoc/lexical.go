package tomldoc

import (
	"bytes"
	"iter"

	"ctrdlint/merge/source"
)

// Line is a line of a file, less its line ending, split where its comment starts.
type Line struct {
	Code, Comment source.Span
	// InString says that the line starts inside a multi-line string.
	InString bool
}

// Lines yields a file's lines without parsing it, so that it also serves templates, broken files and YAML.
// A quote that is not closed on its line, such as an apostrophe, starts no string.
func Lines(file *source.File) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		data, at := file.Data, 0
		for number := range bytes.Count(data, []byte("\n")) + 1 {
			whole := file.Line(number + 1)
			line := Line{Code: whole, Comment: whole, InString: at > whole.Start}
			at = commentStart(data, max(at, whole.Start), whole.End)
			line.Code.End = min(at, whole.End)
			line.Comment.Start = line.Code.End
			if !yield(line) {
				return
			}
		}
	}
}

// commentStart returns where a comment starts before end. With none it returns end, or the end of a
// string that reaches further.
func commentStart(data []byte, at, end int) int {
	unclosed := map[byte]bool{}
	for at < end && data[at] != '#' {
		mark, next := data[at], at+1
		if isQuote(mark) && !unclosed[mark] {
			next = stringEnd(data, at)
			isClosed := next > at+1 && next <= end && data[next-1] == mark
			if !isClosed && !bytes.HasPrefix(data[at:], []byte{mark, mark, mark}) {
				unclosed[mark], next = true, at+1
			}
		}
		at = next
	}
	return at
}

func isQuote(char byte) bool { return char == '"' || char == '\'' }

// outsideStrings yields the offset of each byte that is in no string and no comment.
// It accepts any text: a one-line string that is left open ends with its line.
func outsideStrings(data []byte) func(yield func(int) bool) {
	return func(yield func(int) bool) {
		for at := 0; at < len(data); {
			switch data[at] {
			case '#':
				at = lineEnd(data, at)
			case '"', '\'':
				at = stringEnd(data, at)
			default:
				if !yield(at) {
					return
				}
				at++
			}
		}
	}
}

func lineEnd(data []byte, at int) int {
	if length := bytes.IndexByte(data[at:], '\n'); length >= 0 {
		return at + length
	}
	return len(data)
}

func stringEnd(data []byte, start int) int {
	mark := data[start]
	delimiter := data[start : start+1]
	if start+2 < len(data) && data[start+1] == mark && data[start+2] == mark {
		delimiter = data[start : start+3]
	}
	for at := start + len(delimiter); at < len(data); at++ {
		switch {
		case data[at] == '\\' && mark == '"':
			at++
		case data[at] == '\n' && len(delimiter) == 1:
			return at
		case data[at] == mark && bytes.HasPrefix(data[at:], delimiter):
			return at + len(delimiter)
		}
	}
	return len(data)
}
