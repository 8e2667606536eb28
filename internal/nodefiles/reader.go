// Package nodefiles reads the files that lie around containerd's config, such as units and CNI
// files. Any of them may be absent, so a missing file is no error.
package nodefiles

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"ctrdlint/internal/nodefs"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

// Reader reads one node's tree.
type Reader struct {
	Node merge.Node
	Tree *nodefs.Tree
	// Err is the first error other than a missing file. It names the file.
	Err error
}

// New returns a reader with a view of the tree of its own.
func New(node merge.Node) *Reader { return &Reader{Node: node, Tree: nodefs.New(node.FS)} }

// Read returns a file, or nil if it is absent or cannot be read. A link to /dev/null is an empty file.
func (r *Reader) Read(nodePath string) *source.File {
	if r.isMasked(nodePath) {
		return r.Node.Source(nodePath, nil)
	}
	resolved, data, err := r.Tree.ReadFile(nodePath)
	if err != nil {
		r.Fail(nodePath, err)
		return nil
	}
	return r.Node.Source(resolved, data)
}

func (r *Reader) isMasked(nodePath string) bool {
	resolved, _, _ := r.Tree.Resolve(nodePath)
	if resolved == "/dev/null" {
		return true
	}
	// Few trees have a /dev for the link to resolve in.
	if !r.Tree.IsLink(nodePath) {
		return false
	}
	target, _ := fs.ReadLink(r.Node.FS, nodePath[1:])
	return target == "/dev/null"
}

// List returns a directory's entries in byte order, or none if it is absent or cannot be read.
func (r *Reader) List(nodePath string) []fs.DirEntry {
	entries, err := r.Tree.ReadDir(nodePath)
	r.Fail(nodePath, err)
	return entries
}

// Glob returns the paths that match a shell pattern.
func (r *Reader) Glob(pattern string) []string {
	matches, err := r.Tree.Glob(pattern)
	if errors.Is(err, nodefs.ErrGlobTooWide) {
		r.Fail(pattern, err)
	}
	return matches
}

// Fail records an error about a path, unless it is nil or only says that nothing is there.
func (r *Reader) Fail(nodePath string, err error) {
	if r.Err == nil && err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, nodefs.ErrNotDir) {
		r.Err = fmt.Errorf("%s: %w", r.Node.Source(nodePath, nil).Name, err)
	}
}

// MayAppear reports whether the running node may have a file that not even a complete tree shows: one that
// is declared as provided, or lies under /run.
func (r *Reader) MayAppear(nodePath string) bool {
	return r.Node.Provides(nodePath) || strings.HasPrefix(strings.TrimPrefix(nodePath, "/var"), "/run/")
}
