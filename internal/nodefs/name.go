package nodefs

import (
	"io/fs"
	"strings"
)

// Named is a file system that knows what reports call its files, such as their paths in the repository.
type Named interface {
	// NameOf takes a clean absolute path, which need not exist.
	NameOf(nodePath string) string
}

// NameOf returns what reports call a file of a tree: by default its path without the leading slash.
func NameOf(fsys fs.FS, nodePath string) string {
	if named, ok := fsys.(Named); ok {
		return named.NameOf(nodePath)
	}
	return strings.TrimPrefix(nodePath, "/")
}
