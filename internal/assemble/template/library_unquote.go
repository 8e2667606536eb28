package template

import (
	"strconv"
	"unicode/utf8"

	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// Locate finds the bytes of a string, which a parser has decoded to value, in its spelling. It steps
// over what the spelling adds, such as indentation. With escapes, a backslash starts one as in Go.
func Locate(spelling source.Span, value string, escapes bool) text.Text {
	raw := spelling.Text()
	span := func(start, end int) source.Span {
		return source.Span{File: spelling.File, Start: spelling.Start + start, End: spelling.Start + end}
	}
	var found text.Text
	start, at := 0, 0
	for ; at < len(raw) && value != ""; at++ {
		isEscape := escapes && raw[at] == '\\'
		if !isEscape && raw[at] == value[0] {
			value = value[1:]
			continue
		}
		found = append(found, text.Of(span(start, at))...)
		start = at + 1
		if !isEscape {
			continue
		}
		character, isWide, rest, err := strconv.UnquoteChar(raw[at:], '"')
		if err != nil {
			break
		}
		size := 1
		if isWide {
			size = min(utf8.RuneLen(character), len(value))
		}
		start = len(raw) - len(rest)
		found = append(found, text.Derive(value[:size], span(at, start))...)
		value, at = value[size:], start-1
	}
	found = append(found, text.Of(span(min(start, at), at))...)
	if value != "" {
		found = append(found, text.Derive(value, spelling)...)
	}
	return found
}
