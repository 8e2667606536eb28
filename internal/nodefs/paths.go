package nodefs

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
)

// Below returns file relative to dir, if it is dir or lies in it.
func Below(dir, file string) (string, bool) {
	if file == dir {
		return ".", true
	}
	rest, ok := strings.CutPrefix(file, strings.TrimSuffix(dir, "/"))
	if !ok {
		return "", false
	}
	return strings.CutPrefix(rest, "/")
}

// Absolute returns a path as it reads from dir.
func Absolute(dir, file string) string {
	if path.IsAbs(file) {
		return path.Clean(file)
	}
	return path.Clean(inDir(dir, file))
}

func inDir(dir, name string) string { return strings.TrimSuffix(dir, "/") + "/" + name }

// relative returns a clean absolute path as an fs.FS takes it.
func relative(nodePath string) string {
	if nodePath == "/" {
		return "."
	}
	return nodePath[1:]
}

// Relative returns the path that leads from dir to file.
func Relative(dir, file string) string {
	if name, ok := Below(dir, file); ok {
		return name
	}
	if name, err := filepath.Rel(dir, file); err == nil {
		return name
	}
	return file
}

// Holds reports whether the tree has anything at a path, be it a dangling link or unreadable.
func (t *Tree) Holds(nodePath string) bool {
	_, _, err := t.Resolve(nodePath)
	if !errors.Is(err, fs.ErrNotExist) {
		return !errors.Is(err, ErrNotDir)
	}
	entries, _ := t.ReadDir(path.Dir(nodePath))
	for _, each := range entries {
		if each.Name() == path.Base(nodePath) {
			return true
		}
	}
	return false
}
