package yamldoc

import (
	"bytes"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"ctrdlint/merge/source"
)

// MaxFileSize is the largest file that is parsed.
const MaxFileSize = 16 << 20

const (
	// maxHeld bounds the parser's memory, and maxMarks its time.
	maxHeld  = 150_000
	maxMarks = 1_000_000
	maxDepth = 200
	tooDeep  = "is nested deeper than the limit of 200 levels"
	// maxAliased is the number of values that the aliases of one file may stand for.
	maxAliased = 50_000
)

func limitError(file *source.File, cause string) error {
	return fmt.Errorf("%s: %s", file.Name, cause)
}

// checkWidth counts the characters that can start a value, before the parser allocates any.
// The parser holds one document at a time, but keeps comments and anchors to the end.
func checkWidth(file *source.File) error {
	const documentCost = 10
	var current, kept, total int
	anchored := false
	for line := range bytes.Lines(file.Data) {
		if startsDocument(line) {
			if anchored {
				kept += current
			}
			current, total, anchored = 0, total+documentCost, false
		}
		marks, hasAnchor := countMarks(line)
		if bytes.IndexByte(line, '#') >= 0 {
			kept++
		}
		current, total, anchored = current+marks, total+marks, anchored || hasAnchor
		if current+kept > maxHeld {
			return limitError(file, "has a document with more than the limit of 150,000 keys, items and comments")
		}
		if total > maxMarks {
			return limitError(file, "has more than the limit of 1,000,000 keys and items")
		}
	}
	return nil
}

func startsDocument(line []byte) bool {
	return bytes.HasPrefix(line, []byte("---")) && (len(line) == 3 || line[3] <= ' ')
}

func countMarks(line []byte) (marks int, hasAnchor bool) {
	for i, b := range line {
		endsWord := i+1 == len(line) || line[i+1] <= ' '
		switch {
		case b == ':' || b == ',' || b == '[' || b == '{' || b == '?' || b == '-' && endsWord:
			marks++
		case b == '&' && !endsWord && line[i+1] != '&' && (i == 0 || strings.IndexByte(" \t[{,:", line[i-1]) >= 0):
			hasAnchor = true
		}
	}
	return marks, hasAnchor
}

// expansion measures documents as if their aliases were written out.
type expansion struct {
	file    *source.File
	anchors map[*yaml.Node]extent
	aliased int
}

type extent struct{ values, depth int }

func newExpansion(file *source.File) *expansion {
	return &expansion{file: file, anchors: map[*yaml.Node]extent{}}
}

func (e *expansion) add(root *yaml.Node) error {
	size := e.measure(root)
	switch {
	case e.aliased > maxAliased:
		return limitError(e.file, "has aliases that stand for more than the limit of 50,000 values")
	case size.depth > maxDepth:
		return limitError(e.file, tooDeep)
	}
	return nil
}

func (e *expansion) measure(node *yaml.Node) extent {
	if node.Kind == yaml.AliasNode {
		size, complete := e.anchors[node.Alias]
		if !complete || e.aliased > maxAliased { // An alias inside its own anchor is endless.
			size = extent{values: maxAliased + 1}
		}
		e.aliased += size.values
		return size
	}
	size := extent{values: 1, depth: 1}
	for _, child := range node.Content {
		inner := e.measure(child)
		size = extent{values: size.values + inner.values, depth: max(size.depth, inner.depth+1)}
	}
	if node.Anchor != "" {
		e.anchors[node] = size
	}
	return size
}
