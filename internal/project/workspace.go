// Package project turns paths, flags and settings into targets, and checks them.
package project

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"ctrdlint/internal/nodefs"
	"ctrdlint/merge/source"
)

// maxInputSize is the largest manifest, pin file or standard input that is read.
const maxInputSize = 16 << 20

// stdinName is what reports call standard input.
const stdinName = "<stdin>"

// Workspace is the machine's files, seen from the working directory. Inside this package
// their paths are absolute.
type Workspace struct {
	dir   string
	stdin func() ([]byte, error)
	root  *stack
	// trees remembers the lookups in each repository.
	trees map[string]*nodefs.Tree
	// known holds what lookAhead has found.
	known map[string]lstatResult

	// In a snapshot, the files below top come from snapshot, and live has the real ones.
	top      string
	snapshot fs.FS
	live     *Workspace
}

// Host returns the workspace of this process. It reads stdin only if a path is "-", and only once.
func Host(stdin io.Reader) (*Workspace, error) {
	dir, err := syscall.Getwd() // Unlike os.Getwd, it gives a path without links.
	if err != nil {
		return nil, fmt.Errorf("working directory: %w", err)
	}
	return hostAt(dir, stdin), nil
}

func hostAt(dir string, stdin io.Reader) *Workspace {
	w := &Workspace{dir: dir, trees: map[string]*nodefs.Tree{}}
	w.stdin = sync.OnceValues(func() ([]byte, error) { return readAtMost(stdin, maxInputSize) })
	w.root = newStack(w, diskEntry("/"))
	return w
}

// Snapshot returns the workspace with the repository at the absolute path top replaced by fsys,
// which shows its links as an fs.ReadLinkFS and need not follow them.
func (w *Workspace) Snapshot(top string, fsys fs.FS) *Workspace {
	old := &Workspace{dir: w.dir, stdin: w.stdin, trees: map[string]*nodefs.Tree{}, top: top, snapshot: fsys, live: w}
	old.root = newStack(old, diskEntry("/"))
	return old
}

// below returns file relative to dir, if it is dir or lies in it.
func below(dir, file string) (string, bool) {
	if file == dir {
		return ".", true
	}
	rest, ok := strings.CutPrefix(file, strings.TrimSuffix(dir, "/"))
	if !ok {
		return "", false
	}
	return strings.CutPrefix(rest, "/")
}

// route does one operation on the host, or in the snapshot if that holds the file.
func route[T any](w *Workspace, file string, host func(string) (T, error), snapshot func(fs.FS, string) (T, error)) (T, error) {
	if w.snapshot != nil {
		if name, ok := below(w.top, file); ok {
			return snapshot(w.snapshot, name)
		}
	}
	return host(file)
}

func (w *Workspace) lstat(file string) (fs.FileInfo, error) {
	if found, ok := w.known[file]; ok {
		return found.info, found.err
	}
	return route(w, file, os.Lstat, fs.Lstat)
}

func (w *Workspace) readLink(file string) (string, error) {
	return route(w, file, os.Readlink, fs.ReadLink)
}

func (w *Workspace) readDir(dir string) ([]fs.DirEntry, error) {
	return route(w, dir, os.ReadDir, fs.ReadDir)
}

func (w *Workspace) open(file string) (fs.File, error) {
	return route(w, file, openRegular, fs.FS.Open)
}

// name returns what reports call a file: its path from the working directory.
func (w *Workspace) name(file string) string { return relativeTo(w.dir, file) }

func relativeTo(dir, file string) string {
	if name, ok := below(dir, file); ok {
		return name
	}
	if name, err := filepath.Rel(dir, file); err == nil {
		return name
	}
	return file
}

func (w *Workspace) abs(typed string) string { return absolute(w.dir, typed) }

func absolute(dir, file string) string {
	if path.IsAbs(file) {
		return path.Clean(file)
	}
	return path.Join(dir, file)
}

// locate follows the links in a path that the user typed. The error names the path.
func (w *Workspace) locate(typed string) (string, fs.FileMode, error) {
	file := typed
	if !path.IsAbs(file) {
		file = w.dir + "/" + file
	}
	resolved, mode, err := nodefs.New(w.root).Resolve(file)
	if err != nil {
		return "", 0, fmt.Errorf("%s: %w", typed, err)
	}
	return resolved, mode, nil
}

// locateIn follows the links in a path that a repository's own files give, without leaving top.
func (w *Workspace) locateIn(top, file string) (string, fs.FileMode, error) {
	inside, ok := below(top, file)
	if !ok {
		return "", 0, fmt.Errorf("%s: lies outside the repository", w.name(file))
	}
	if w.trees[top] == nil {
		w.trees[top] = w.tree(top)
	}
	resolved, mode, err := w.trees[top].Resolve(inside)
	if err != nil {
		return "", 0, fmt.Errorf("%s: %w", w.name(file), err)
	}
	return path.Join(top, resolved), mode, nil
}

// tree returns a directory as a root, which links do not leave.
func (w *Workspace) tree(dir string) *nodefs.Tree { return nodefs.New(newStack(w, diskEntry(dir))) }

// isRepository reports whether dir is the top of a git work tree.
func (w *Workspace) isRepository(dir string) bool {
	_, err := w.root.Lstat(path.Join(dir, ".git")[1:])
	return err == nil || dir == w.top
}

// repositoryOf returns the top of the git work tree that holds dir.
func (w *Workspace) repositoryOf(dir string) (string, bool) {
	for ; !w.isRepository(dir); dir = path.Dir(dir) {
		if dir == "/" {
			return "", false
		}
	}
	return dir, true
}

// read returns a regular file whose path holds no link.
func (w *Workspace) read(file string, limit int) (*source.File, error) {
	data, err := w.content(file, limit)
	if err != nil {
		return nil, w.named(file, err)
	}
	return &source.File{Name: w.name(file), Data: data}, nil
}

func (w *Workspace) content(file string, limit int) ([]byte, error) {
	switch info, err := w.lstat(file); {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, nodefs.ErrIsDir
	case !info.Mode().IsRegular():
		return nil, nodefs.ErrNotRegular
	}
	opened, err := w.open(file)
	if err != nil {
		return nil, err
	}
	defer func() { _ = opened.Close() }()
	return readAtMost(opened, limit)
}

// named puts a file's name, in place of its absolute path, before the cause of an error.
func (w *Workspace) named(file string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return fmt.Errorf("%s: %w", w.name(file), err)
}

// isStream reports whether a typed path is standard input, or a shell's <(command).
func isStream(typed string) bool {
	return typed == "-" || typed == "/dev/stdin" || strings.HasPrefix(typed, "/dev/fd/")
}

func (w *Workspace) readStream(typed string) (*source.File, error) {
	file, read := &source.File{Name: stdinName}, w.stdin
	if strings.HasPrefix(typed, "/dev/fd/") {
		file.Name = typed
		read = func() ([]byte, error) {
			opened, err := os.Open(typed)
			if err != nil {
				return nil, errors.Unwrap(err)
			}
			defer func() { _ = opened.Close() }()
			return readAtMost(opened, maxInputSize)
		}
	}
	var err error
	if file.Data, err = read(); err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name, err)
	}
	return file, nil
}

// ReadInput returns the file, or standard input for "-", that an argument names.
func (w *Workspace) ReadInput(typed string) (*source.File, error) {
	if isStream(typed) {
		return w.readStream(typed)
	}
	file, _, err := w.locate(typed)
	if err != nil {
		return nil, err
	}
	return w.read(file, maxInputSize)
}

func readAtMost(reader io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(reader, int64(limit)+1))
	if len(data) > limit {
		return nil, fmt.Errorf("is larger than the limit of %d MiB", limit>>20)
	}
	return data, err
}
