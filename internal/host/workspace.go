// Package host is ctrdlint's only way to the disk, git and standard input.
package host

import (
	"cmp"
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

// MaxInputSize is the largest manifest, pin file or standard input that is read.
const MaxInputSize = 16 << 20

// stdinName is what reports call standard input.
const stdinName = "<stdin>"

// Workspace is the machine's files, seen from the working directory. Inside this package
// their paths are absolute.
type Workspace struct {
	dir   string
	stdin func() ([]byte, error)
	root  *nodefs.Stack
	// trees remembers the lookups in each repository.
	trees map[string]*nodefs.Tree

	// In a snapshot, the files below top come from snapshot, and live has the real ones.
	top      string
	snapshot fs.FS
	live     *Workspace
}

// New returns the workspace of this process. It reads stdin only if a path is "-", and only once.
func New(stdin io.Reader) (*Workspace, error) {
	dir, err := syscall.Getwd() // Unlike os.Getwd, it gives a path without links.
	if err != nil {
		return nil, fmt.Errorf("working directory: %w", err)
	}
	return At(dir, stdin), nil
}

// At returns the workspace of a working directory, whose path holds no link.
func At(dir string, stdin io.Reader) *Workspace {
	w := &Workspace{dir: dir, trees: map[string]*nodefs.Tree{}}
	w.stdin = sync.OnceValues(func() ([]byte, error) { return readAtMost(stdin, MaxInputSize) })
	w.root = nodefs.NewStack(nodefs.Stored(w, "/"))
	return w
}

// Snapshot returns the workspace with the repository at the absolute path top replaced by fsys,
// which shows its links as an fs.ReadLinkFS and need not follow them.
func (w *Workspace) Snapshot(top string, fsys fs.FS) *Workspace {
	old := &Workspace{dir: w.dir, stdin: w.stdin, trees: map[string]*nodefs.Tree{}, top: top, snapshot: fsys, live: w}
	old.root = nodefs.NewStack(nodefs.Stored(old, "/"))
	return old
}

// NameOf returns what reports call a file: its path from the working directory.
func (w *Workspace) NameOf(file string) string { return nodefs.Relative(w.dir, file) }

// Abs returns the absolute form of a typed path.
func (w *Workspace) Abs(typed string) string { return nodefs.Absolute(w.dir, typed) }

// Locate follows the links in a path that the user typed. The error names the path.
func (w *Workspace) Locate(typed string) (string, fs.FileMode, error) {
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

// LocateIn follows the links in a path that a repository's own files give, without leaving top.
func (w *Workspace) LocateIn(top, file string) (string, fs.FileMode, error) {
	inside, ok := nodefs.Below(top, file)
	if !ok {
		return "", 0, fmt.Errorf("%s: lies outside the repository", w.NameOf(file))
	}
	if w.trees[top] == nil {
		w.trees[top] = w.Tree(top)
	}
	resolved, mode, err := w.trees[top].Resolve(inside)
	if err != nil {
		return "", 0, fmt.Errorf("%s: %w", w.NameOf(file), err)
	}
	return path.Join(top, resolved), mode, nil
}

// Tree returns a directory as a root, which links do not leave.
func (w *Workspace) Tree(dir string) *nodefs.Tree {
	return nodefs.New(nodefs.NewStack(nodefs.Stored(w, dir)))
}

// IsRepository reports whether dir is the top of a git work tree.
func (w *Workspace) IsRepository(dir string) bool {
	_, err := w.root.Lstat(path.Join(dir, ".git")[1:])
	return err == nil || dir == w.top
}

// RepositoryOf returns the top of the git work tree that holds dir.
func (w *Workspace) RepositoryOf(dir string) (string, bool) {
	for ; !w.IsRepository(dir); dir = path.Dir(dir) {
		if dir == "/" {
			return "", false
		}
	}
	return dir, true
}

// Read returns a regular file whose path holds no link.
func (w *Workspace) Read(file string, limit int) (*source.File, error) {
	data, err := w.content(file, limit)
	if err != nil {
		return nil, w.Named(file, err)
	}
	return &source.File{Name: w.NameOf(file), Data: data}, nil
}

func (w *Workspace) content(file string, limit int) ([]byte, error) {
	switch info, err := w.Lstat(file); {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, nodefs.ErrIsDir
	case !info.Mode().IsRegular():
		return nil, nodefs.ErrNotRegular
	}
	opened, err := w.Open(file)
	if err != nil {
		return nil, err
	}
	defer func() { _ = opened.Close() }()
	return readAtMost(opened, limit)
}

// Named puts a file's name, in place of its absolute path, before the cause of an error.
func (w *Workspace) Named(file string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return fmt.Errorf("%s: %w", w.NameOf(file), err)
}

// IsStream reports whether a typed path is standard input, or a shell's <(command).
func IsStream(typed string) bool {
	return typed == "-" || typed == "/dev/stdin" || strings.HasPrefix(typed, "/dev/fd/")
}

// ReadStream reads a path for which IsStream holds.
func (w *Workspace) ReadStream(typed string) (*source.File, error) {
	file, read := &source.File{Name: stdinName}, w.stdin
	if strings.HasPrefix(typed, "/dev/fd/") {
		file.Name = typed
		read = func() ([]byte, error) {
			opened, err := os.Open(typed)
			if err != nil {
				return nil, errors.Unwrap(err)
			}
			defer func() { _ = opened.Close() }()
			return readAtMost(opened, MaxInputSize)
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
	if IsStream(typed) {
		return w.ReadStream(typed)
	}
	file, _, err := w.Locate(typed)
	if err != nil {
		return nil, err
	}
	return w.Read(file, MaxInputSize)
}

func readAtMost(reader io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(reader, int64(limit)+1))
	if len(data) > limit {
		return nil, fmt.Errorf("is larger than the limit of %d MiB", limit>>20)
	}
	return data, err
}

// Dir returns the working directory.
func (w *Workspace) Dir() string { return w.dir }

// IsSnapshot reports whether the workspace shows a commit.
func (w *Workspace) IsSnapshot() bool { return w.snapshot != nil }

// Live returns the workspace of the real files.
func (w *Workspace) Live() *Workspace { return cmp.Or(w.live, w) }

// Layer returns a file or directory as a layer of a node.
func (w *Workspace) Layer(file string) *nodefs.Layer { return nodefs.Stored(w, file) }

// Submodules returns the directories that the .gitmodules file of a repository names.
func (w *Workspace) Submodules(top string) []string {
	var dirs []string
	data, _ := w.content(path.Join(top, ".gitmodules"), nodefs.MaxFileSize)
	for line := range strings.Lines(string(data)) {
		name, value, _ := strings.Cut(line, "=")
		inside := path.Clean(strings.TrimSpace(value))
		if strings.TrimSpace(name) == "path" && filepath.IsLocal(inside) && inside != "." {
			dirs = append(dirs, path.Join(top, inside))
		}
	}
	return dirs
}
