package merge

import (
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/nodefs"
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
	facts := nodefs.FactsOf(n.FS)
	file := &source.File{
		Name: name, Path: nodePath, Data: data,
		Assembly: facts.Assembly(nodePath), Assumed: facts.IsAssumed(nodePath), Final: facts.Final,
	}
	if n.OnRead != nil {
		n.OnRead(file)
	}
	return file
}
