package merge

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"

	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge/source"
)

// Limits on what one node may import, far above real use.
const (
	maxImports    = 10_000
	maxMatches    = 1_000_000
	maxTotalBytes = 4 << 20
	maxTotalItems = 100_000
)

// queued is a file that waits to be loaded. If err is set, containerd would find no file at its path.
type queued struct {
	*File

	err error
	// joined says how a distribution lays the parts over the file; it is nil if none does.
	joined *nodefs.Parts
	parts  []*File
}

// queue holds each imported path once. It reads a file as it is added, so that a node past the
// limits is refused before the work of loading it is done.
type queue struct {
	node  Node
	tree  *nodefs.Tree
	files []queued
	seen  map[string]bool

	matches, bytes, items int
}

func newQueue(node Node, tree *nodefs.Tree) *queue {
	return &queue{node: node, tree: tree, seen: map[string]bool{}}
}

// all yields the files in order, also those that are added meanwhile.
func (q *queue) all() iter.Seq[queued] {
	return func(yield func(queued) bool) {
		for at := 0; at < len(q.files) && yield(q.files[at]); {
			at++
		}
	}
}

// add appends the paths that one `imports` entry names.
func (q *queue) add(paths []string, by source.Span) error {
	q.matches += len(paths)
	if q.matches > maxMatches {
		return fmt.Errorf("%s: the imports together pass the limit of %d matches", by, maxMatches)
	}
	var fresh []string
	for _, nodePath := range paths {
		if !q.seen[nodePath] {
			q.seen[nodePath], fresh = true, append(fresh, nodePath)
		}
	}
	if imports := len(q.seen) - 1; imports > maxImports {
		return fmt.Errorf("%s: the imports pass the limit of %d files", by, maxImports)
	}
	for _, nodePath := range fresh {
		if err := q.enqueue(nodePath, by); err != nil {
			return err
		}
	}
	return nil
}

// enqueue reads a file and its parts.
func (q *queue) enqueue(nodePath string, by source.Span) error {
	next, err := q.read(nodePath, by)
	if err != nil {
		return err
	}
	next.joined = nodefs.FactsOf(q.node.FS).Joins[nodePath]
	if next.joined != nil {
		for _, partPath := range next.joined.Paths {
			part, err := q.read(partPath, by)
			if err != nil {
				return err
			}
			next.parts = append(next.parts, part.File)
		}
	}
	q.files = append(q.files, next)
	return nil
}

func (q *queue) read(nodePath string, by source.Span) (queued, error) {
	resolved, data, err := q.tree.ReadFile(nodePath)
	text := q.node.Source(cmp.Or(resolved, nodePath), data)
	if err != nil && !leadsToNoFile(err) {
		return queued{}, fmt.Errorf("%s: %w", text.Name, err)
	}
	next := queued{File: &File{Path: nodePath, Source: text, ImportedBy: by}, err: err}
	items, err := tomldoc.Measure(text)
	q.bytes, q.items = q.bytes+len(data), q.items+items
	const pastLimit = "%s: the imported files together pass the limit of %d %s"
	switch {
	case q.bytes > maxTotalBytes:
		return queued{}, fmt.Errorf(pastLimit, text.Name, maxTotalBytes>>20, "MiB")
	case q.items > maxTotalItems:
		return queued{}, fmt.Errorf(pastLimit, text.Name, maxTotalItems, "keys, tables and list items")
	default:
		return next, err
	}
}

func leadsToNoFile(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, nodefs.ErrIsDir) || errors.Is(err, nodefs.ErrNotDir) ||
		errors.Is(err, nodefs.ErrLinkLoop)
}
