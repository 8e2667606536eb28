// Package nodefs reads a node's file system from an fs.FS. Paths are absolute node paths, and
// links resolve inside the tree as they would after chroot, never on the host.
package nodefs

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
)

// MaxFileSize is the largest file that is read.
const MaxFileSize = 1 << 20

// maxLinks is the number of links that Linux follows in one lookup.
const maxLinks = 40

// Reasons for which a path that exists cannot be read.
var (
	ErrLinkLoop   = errors.New("too many levels of symbolic links")
	ErrIsDir      = errors.New("is a directory")
	ErrNotDir     = errors.New("not a directory")
	ErrNotRegular = errors.New("is a pipe, socket or device, not a regular file")
	ErrTooLarge   = fmt.Errorf("is larger than the limit of %d MiB", MaxFileSize>>20)
)

// Tree is a node's file system. It remembers what it has looked up, so it serves one
// goroutine, and files that do not change meanwhile.
type Tree struct {
	fsys     fs.FS
	lookups  map[string]lookup
	listings map[string][]fs.DirEntry
	targets  map[string]string
	globs    map[string][]string
	// globSteps counts the directory entries that patterns have visited.
	globSteps int
}

type lookup struct {
	mode fs.FileMode
	err  error
}

// New returns the tree whose root directory is fsys. Links are seen if it is an fs.ReadLinkFS.
func New(fsys fs.FS) *Tree {
	return &Tree{
		fsys: fsys, lookups: map[string]lookup{}, listings: map[string][]fs.DirEntry{},
		targets: map[string]string{}, globs: map[string][]string{},
	}
}

func relative(nodePath string) string {
	if nodePath == "/" {
		return "."
	}
	return nodePath[1:]
}

func (t *Tree) lstat(nodePath string) (fs.FileMode, error) {
	found, ok := t.lookups[nodePath]
	if !ok {
		if _, listed := t.listings[path.Dir(nodePath)]; listed && nodePath != "/" {
			return 0, fs.ErrNotExist
		}
		info, err := fs.Lstat(t.fsys, relative(nodePath))
		if found.err = err; err == nil {
			found.mode = info.Mode().Type()
		} else if errors.Is(err, fs.ErrInvalid) {
			found.err = fs.ErrNotExist
		}
		t.lookups[nodePath] = found
	}
	return found.mode, found.err
}

func (t *Tree) readLink(nodePath string) (string, error) {
	if target, ok := t.targets[nodePath]; ok {
		return target, nil
	}
	target, err := fs.ReadLink(t.fsys, relative(nodePath))
	if err == nil {
		t.targets[nodePath] = target
	}
	return target, err
}

// Resolve follows every link in a path, and returns the real path and its type.
// A relative path starts at the root, which is a daemon's working directory.
func (t *Tree) Resolve(nodePath string) (string, fs.FileMode, error) {
	if found, ok := t.lookups[nodePath]; ok && found.err == nil && found.mode&fs.ModeSymlink == 0 {
		return nodePath, found.mode, nil // Only real paths are looked up.
	}
	resolved, mode, links := "/", fs.ModeDir, 0
	for rest := nodePath; rest != ""; {
		var name string
		if name, rest, _ = strings.Cut(rest, "/"); name == "" {
			continue
		}
		if !mode.IsDir() {
			return "", 0, ErrNotDir
		}
		next := Absolute(resolved, name)
		nextMode, err := t.lstat(next)
		if err != nil {
			return "", 0, cause(err)
		}
		if nextMode&fs.ModeSymlink == 0 {
			resolved, mode = next, nextMode
			continue
		}
		if links++; links > maxLinks {
			return "", 0, ErrLinkLoop
		}
		target, err := t.readLink(next)
		if err != nil {
			return "", 0, cause(err)
		}
		if path.IsAbs(target) {
			resolved = "/"
		}
		rest = target + "/" + rest
	}
	return resolved, mode, nil
}

// cause drops the path from an error, since it is not the one that the caller knows.
func cause(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}

// IsDir reports whether the path leads to a directory.
func (t *Tree) IsDir(nodePath string) bool {
	_, mode, err := t.Resolve(nodePath)
	return err == nil && mode.IsDir()
}

// IsLink reports whether the last element of the path is a link, wherever that leads.
func (t *Tree) IsLink(nodePath string) bool {
	dir, _, err := t.Resolve(path.Dir(nodePath))
	if err != nil {
		return false
	}
	mode, _ := t.lstat(path.Join(dir, path.Base(nodePath)))
	return mode&fs.ModeSymlink != 0
}

// Exists reports whether the path leads anywhere.
func (t *Tree) Exists(nodePath string) bool {
	_, _, err := t.Resolve(nodePath)
	return err == nil
}

// ReadFile returns a regular file's real path and content, which the caller must not change.
// The error does not repeat the path.
func (t *Tree) ReadFile(nodePath string) (string, []byte, error) {
	resolved, mode, err := t.Resolve(nodePath)
	switch {
	case err != nil:
		return "", nil, err
	case mode.IsDir():
		return resolved, nil, ErrIsDir
	case !mode.IsRegular():
		return resolved, nil, ErrNotRegular
	}
	file, err := t.fsys.Open(relative(resolved))
	if err != nil {
		return resolved, nil, cause(err)
	}
	defer func() { _ = file.Close() }()
	if held, isInMemory := file.(memoryFile); isInMemory && len(held.data) <= MaxFileSize {
		return resolved, held.data, nil
	}
	var data bytes.Buffer
	if info, err := file.Stat(); err == nil {
		data.Grow(int(min(info.Size(), MaxFileSize)) + bytes.MinRead)
	}
	_, err = data.ReadFrom(io.LimitReader(file, MaxFileSize+1))
	if err == nil && data.Len() > MaxFileSize {
		return resolved, nil, ErrTooLarge
	}
	return resolved, data.Bytes(), cause(err)
}

// ReadDir returns a directory's entries in byte order.
func (t *Tree) ReadDir(nodePath string) ([]fs.DirEntry, error) {
	resolved, mode, err := t.Resolve(nodePath)
	if err != nil {
		return nil, err
	}
	if !mode.IsDir() {
		return nil, ErrNotDir
	}
	if entries, listed := t.listings[resolved]; listed {
		return entries, nil
	}
	entries, err := fs.ReadDir(t.fsys, relative(resolved))
	if err != nil {
		return nil, cause(err)
	}
	t.listings[resolved] = entries
	for _, entry := range entries {
		t.lookups[Absolute(resolved, entry.Name())] = lookup{mode: entry.Type()}
	}
	return entries, nil
}
