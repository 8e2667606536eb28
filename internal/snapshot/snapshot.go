// Package snapshot is the read-only view of files that a check works on: the disk, a commit in its place, or an
// editor's buffers laid over either. It never touches the operating system itself.
package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"ctrdlint/internal/nodefs"
	"ctrdlint/merge/source"
)

// MaxInputSize is the largest manifest, pin file or standard input that is read.
const MaxInputSize = 16 << 20

// stdinName is what reports call standard input.
const stdinName = "<stdin>"

// Machine is what a snapshot reads from. Its file system starts at the root directory, and need not follow links.
type Machine interface {
	fs.ReadLinkFS
	fs.ReadDirFS
	// Tracked returns the paths, from a directory, of the files below it that git does not ignore.
	// It reports false where git cannot say.
	Tracked(dir string) ([]string, bool)
	// Submodule returns the commit that git's index has for a folder, and reports whether that is a submodule.
	Submodule(dir string) (string, bool)
	// Stream returns the content of a path for which IsStream holds, and the same at each call.
	Stream(typed string) ([]byte, error)
}

// Snapshot is a machine's files, seen from a working directory. Its methods take absolute paths.
// It remembers what it has looked up, so a change to the files needs a new one.
type Snapshot struct {
	dir     string
	machine Machine
	root    *nodefs.Stack
	// trees remembers the lookups in each repository.
	trees map[string]*nodefs.Tree

	// isListedByGit says where the latest listing came from.
	isListedByGit atomic.Bool
	// reads has the paths of the files that were opened, and listings what List gave, if it is recording.
	isRecording     bool
	reads, listings sync.Map

	// With a commit, the files below top come from it, and live has the real ones.
	top    string
	commit fs.FS
	live   *Snapshot
}

// New returns a machine's files, seen from a working directory whose path holds no link.
func New(machine Machine, dir string) *Snapshot {
	return (&Snapshot{dir: dir, machine: machine}).opened()
}

func (w *Snapshot) opened() *Snapshot {
	w.trees, w.root = map[string]*nodefs.Tree{}, nodefs.NewStack(nodefs.Stored(w, "/"))
	return w
}

// AtCommit returns the snapshot with the repository at the absolute path top replaced by fsys,
// which shows its links as an fs.ReadLinkFS and need not follow them.
func (w *Snapshot) AtCommit(top string, fsys fs.FS) *Snapshot {
	return (&Snapshot{dir: w.dir, machine: w.machine, top: top, commit: fsys, live: w}).opened()
}

// NameOf returns what reports call a file: its path from the working directory.
func (w *Snapshot) NameOf(file string) string { return nodefs.Relative(w.dir, file) }

// Abs returns the absolute form of a typed path.
func (w *Snapshot) Abs(typed string) string { return nodefs.Absolute(w.dir, typed) }

// Locate follows the links in a path that the user typed. The error names the path.
func (w *Snapshot) Locate(typed string) (string, fs.FileMode, error) {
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
func (w *Snapshot) LocateIn(top, file string) (string, fs.FileMode, error) {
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
func (w *Snapshot) Tree(dir string) *nodefs.Tree {
	return nodefs.New(nodefs.NewStack(nodefs.Stored(w, dir)))
}

// IsRepository reports whether dir is the top of a git work tree.
func (w *Snapshot) IsRepository(dir string) bool {
	_, err := w.root.Lstat(path.Join(dir, ".git")[1:])
	return err == nil || dir == w.top
}

// RepositoryOf returns the top of the git work tree that holds dir.
func (w *Snapshot) RepositoryOf(dir string) (string, bool) {
	for ; !w.IsRepository(dir); dir = path.Dir(dir) {
		if dir == "/" {
			return "", false
		}
	}
	return dir, true
}

// Read returns a regular file whose path holds no link.
func (w *Snapshot) Read(file string, limit int) (*source.File, error) {
	data, err := w.content(file, limit)
	if err != nil {
		return nil, w.Named(file, err)
	}
	return &source.File{Name: w.NameOf(file), Data: data}, nil
}

func (w *Snapshot) content(file string, limit int) ([]byte, error) {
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
	return ReadAtMost(opened, limit)
}

// Named puts a file's name, in place of its absolute path, before the cause of an error.
func (w *Snapshot) Named(file string, err error) error {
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
func (w *Snapshot) ReadStream(typed string) (*source.File, error) {
	name := stdinName
	if strings.HasPrefix(typed, "/dev/fd/") {
		name = typed
	}
	data, err := w.machine.Stream(typed)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	file := &source.File{Name: name, Data: data}
	return file, nil
}

// ReadInput returns the file, or standard input for "-", that an argument names.
func (w *Snapshot) ReadInput(typed string) (*source.File, error) {
	if IsStream(typed) {
		return w.ReadStream(typed)
	}
	file, _, err := w.Locate(typed)
	if err != nil {
		return nil, err
	}
	return w.Read(file, MaxInputSize)
}

// ReadAtMost reads to the end, and fails past a limit of some MiB.
func ReadAtMost(reader io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(reader, int64(limit)+1))
	if len(data) > limit {
		return nil, fmt.Errorf("is larger than the limit of %d MiB", limit>>20)
	}
	return data, err
}

// Dir returns the working directory.
func (w *Snapshot) Dir() string { return w.dir }

// IsCommit reports whether the snapshot shows a commit.
func (w *Snapshot) IsCommit() bool { return w.commit != nil }

// Live returns the snapshot of the real files.
func (w *Snapshot) Live() *Snapshot { return cmp.Or(w.live, w) }

// Layer returns a file or directory as a layer of a node.
func (w *Snapshot) Layer(file string) *nodefs.Layer { return nodefs.Stored(w, file) }

// Submodules returns the directories that the .gitmodules file of a repository names.
func (w *Snapshot) Submodules(top string) []string {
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

// Digest returns a hash of the file with a name, or the commit of a submodule. It reports false for anything else.
func (w *Snapshot) Digest(name string) (string, bool) {
	file := w.Abs(name)
	if info, err := w.Lstat(file); err == nil && info.IsDir() {
		if commit, isSubmodule := info.Sys().(Submodule); isSubmodule {
			return string(commit), true
		}
		return w.machine.Submodule(file)
	}
	return nodefs.Digest(w.root, file[1:])
}

// Submodule is the commit to which a repository's entry points. A commit's file system gives it as a folder's Sys.
type Submodule string

// Fresh returns a snapshot of the same machine that remembers nothing, for use beside this one.
func (w *Snapshot) Fresh() *Snapshot { return New(w.machine, w.dir) }
