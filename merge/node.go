package merge

import (
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// Provides reports whether a path, or a directory above it, is declared as provided.
func (n Node) Provides(nodePath string) bool {
	for at := path.Join("/", nodePath); at != "/"; at = path.Dir(at) {
		if slices.ContainsFunc(n.Provided, func(pattern string) bool {
			matched, _ := path.Match(pattern, at)
			return matched || pattern == at
		}) {
			return true
		}
	}
	return false
}

// Source wraps the content of a node file under the name that reports use for it.
func (n Node) Source(nodePath string, data []byte) *source.File {
	name := strings.TrimPrefix(nodePath, "/")
	if n.Origin != nil {
		name = n.Origin(nodePath)
	}
	file := &source.File{Name: name, Path: nodePath, Data: data}
	if assembled, ok := n.FS.(text.FS); ok {
		file.Assembly = assembled.Assembly(nodePath)
	}
	if marked, ok := n.FS.(assumingFS); ok {
		file.Assumed = marked.IsAssumed(nodePath)
	}
	file.Final = n.isFinal()
	return file
}

func (n Node) isFinal() bool {
	marked, ok := n.FS.(finalFS)
	return ok && marked.Final()
}

// assumingFS is a node's file system in which some files are stand-ins.
type assumingFS interface{ IsAssumed(nodePath string) bool }

// finalFS is a node's file system that can say that no build step will change its text.
type finalFS interface{ Final() bool }
