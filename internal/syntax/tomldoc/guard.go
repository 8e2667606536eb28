package tomldoc

import (
	"bytes"
	"fmt"

	"ctrdlint/merge/source"
)

// The parsers recurse, and a stack overflow cannot be recovered, so these are checked first.
const (
	maxDepth = 32
	// maxBrackets holds even where a parser and the guard disagree about what is a string.
	maxBrackets = 60_000
)

// These bound a file's keys, tables and list items, since the parsers take quadratic time to refuse one.
const (
	maxItems = 30_000
	// maxOwnItems leaves room for ten thousand targets or accepted findings.
	maxOwnItems = 100_000
)

// LimitError says that a file is beyond what ctrdlint reads, whatever containerd would make of it.
type LimitError struct {
	Span    source.Span
	Message string
}

func (e *LimitError) Error() string { return e.Span.String() + ": " + e.Message }

func tooDeep(span source.Span) error {
	return &LimitError{span, fmt.Sprintf("nests deeper than the limit of %d levels", maxDepth)}
}

func tooMany(file *source.File, limit int) error {
	return &LimitError{file.Line(1), fmt.Sprintf("has more than the limit of %d keys, tables and list items", limit)}
}

// Measure returns about how many keys, tables and list items a file has, without parsing it.
// The error is a *LimitError.
func Measure(file *source.File) (int, error) { return measure(file, maxItems) }

func measure(file *source.File, limit int) (items int, err error) {
	depth, dots := 0, 0
	for at := range outsideStrings(file.Data) {
		switch file.Data[at] {
		case '[', '{':
			depth, items = depth+1, items+1
		case ']', '}':
			depth = max(depth-1, 0)
		case '.':
			dots++
		case ',', '=':
			dots, items = 0, items+1
		case '\n':
			dots = 0
		}
		if depth > maxDepth || dots > maxDepth {
			return 0, tooDeep(source.Span{File: file, Start: at, End: at + 1})
		}
	}
	switch {
	case items > limit:
		return 0, tooMany(file, limit)
	case bytes.Count(file.Data, []byte("["))+bytes.Count(file.Data, []byte("{")) > maxBrackets:
		return 0, &LimitError{file.Line(1), fmt.Sprintf("has more than the limit of %d opening brackets", maxBrackets)}
	default:
		return items, nil
	}
}
