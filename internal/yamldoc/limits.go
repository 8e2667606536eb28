package yamldoc

import (
	"bytes"
	"fmt"

	"go.yaml.in/yaml/v3"

	"ctrdlint/merge/source"
)

// MaxFileSize is the largest file that is parsed.
const MaxFileSize = 16 << 20

const (
	// maxMarks bounds the parser's memory, which holds one document at a time.
	maxMarks = 150_000
	maxDepth = 200
	// maxAliased is the number of values that the aliases of one file may stand for.
	maxAliased = 1_000_000
)

func limitError(file *source.File, cause string) error {
	return fmt.Errorf("%s: %s", file.Name, cause)
}

// checkWidth counts the characters that can start a value, before the parser allocates any.
func checkWidth(file *source.File) error {
	marks := 0
	for line := range bytes.Lines(file.Data) {
		if bytes.HasPrefix(line, []byte("---")) && len(line) > 3 && line[3] <= ' ' {
			marks = 0
		}
		for i, b := range line {
			if b == ':' || b == ',' || b == '[' || b == '{' || b == '?' || b == '-' && i+1 < len(line) && line[i+1] <= ' ' {
				marks++
			}
		}
		if marks > maxMarks {
			return limitError(file, "has a document with more than the limit of 150,000 keys and items")
		}
	}
	return nil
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
		return limitError(e.file, "has aliases that stand for more than the limit of 1,000,000 values")
	case size.depth > maxDepth:
		return limitError(e.file, "is nested deeper than the limit of 200 levels")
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
