package text

import (
	"strings"

	"ctrdlint/merge/source"
)

// Unquote returns the text of a string whose spelling starts at raw, such as a YAML scalar or a
// Terraform heredoc. A parser has decoded it to value; Unquote finds each byte again among the
// quotes, escapes and indentation. Bytes that it cannot find are derived from where it lost track.
func Unquote(raw source.Span, value string) Text {
	var found Text
	for line := range strings.Lines(value) {
		for line != "" {
			skipped, length := nextRun(raw, line)
			if length == 0 {
				here := source.Span{File: raw.File, Start: raw.Start, End: raw.Start}
				found, line = append(found, Derive(line[:1], here)...), line[1:]
				continue
			}
			start := raw.Start + skipped
			found = append(found, Of(source.Span{File: raw.File, Start: start, End: start + length})...)
			raw.Start, line = start+length, line[length:]
		}
	}
	return found
}

// nextRun finds the longest start of line in raw, past nothing but what a spelling adds.
func nextRun(raw source.Span, line string) (skipped, length int) {
	const maxSkipped = 256
	data := raw.File.Data[raw.Start:raw.End]
	for at := 0; at < min(len(data), maxSkipped) && length < len(line); at++ {
		run := 0
		for run < len(line) && at+run < len(data) && data[at+run] == line[run] {
			run++
		}
		if run > length {
			skipped, length = at, run
		}
		isEscape := at > 0 && data[at-1] == '\\'
		if !isEscape && !strings.ContainsRune(" \t\r\n\\\"'", rune(data[at])) {
			break
		}
	}
	return skipped, length
}
