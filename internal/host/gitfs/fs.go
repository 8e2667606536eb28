package gitfs

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ctrdlint/internal/snapshot"
)

const folderMode = fs.ModeDir | 0o755

// FS is the tree of a commit. It follows no link, and is safe for concurrent use.
type FS struct {
	entries      map[string]*entry
	repositories []*blobs
}

var _ interface {
	fs.ReadLinkFS
	fs.ReadDirFS
} = (*FS)(nil)

// list adds the files of a commit below a folder. The repository's working tree is dir.
func (f *FS) list(ctx context.Context, dir, commit, folder string) error {
	listing, err := output(ctx, dir, "ls-tree", "-r", "-t", "-z", "--full-tree", commit)
	if err != nil {
		return err
	}
	repository := f.blobsOf(ctx, dir)
	for record := range strings.SplitSeq(listing, "\x00") {
		details, name, _ := strings.Cut(record, "\t")
		fullName, id := path.Join(folder, name), details[strings.LastIndexByte(details, ' ')+1:]
		parent := f.entries[path.Dir(fullName)]
		if parent == nil || !fs.ValidPath(name) {
			continue
		}
		added := &entry{name: path.Base(name), mode: modeOf(details), id: id, repository: repository}
		added.isSubmodule = strings.HasPrefix(details, "160000")
		f.entries[fullName], parent.children = added, append(parent.children, added)
		if submodule := filepath.Join(dir, name); added.isSubmodule && isCheckedOut(submodule) {
			if err = f.list(ctx, submodule, id, fullName); err != nil {
				return errors.New("submodule " + fullName + ": " + err.Error() + "; fetch its history")
			}
		}
	}
	return nil
}

func (f *FS) blobsOf(ctx context.Context, dir string) *blobs {
	repository := &blobs{newProcess: func() *exec.Cmd { return command(ctx, dir, "cat-file", "--batch") }}
	f.repositories = append(f.repositories, repository)
	return repository
}

// isCheckedOut reports whether a submodule has files. If not, it is empty in the working tree too.
func isCheckedOut(submodule string) bool {
	_, err := os.Lstat(filepath.Join(submodule, ".git"))
	return err == nil
}

func modeOf(details string) fs.FileMode {
	switch mode, _, _ := strings.Cut(details, " "); mode {
	case "040000", "160000":
		return folderMode
	case "120000":
		return fs.ModeSymlink | 0o777
	case "100755":
		return 0o755
	default:
		return 0o644
	}
}

// Close ends the git processes.
func (f *FS) Close() {
	for _, repository := range f.repositories {
		repository.stop()
	}
}

func (f *FS) find(operation, name string) (*entry, error) {
	if found := f.entries[name]; found != nil {
		return found, nil
	}
	return nil, &fs.PathError{Op: operation, Path: name, Err: fs.ErrNotExist}
}

// Lstat describes a file, folder or link.
func (f *FS) Lstat(name string) (fs.FileInfo, error) {
	found, err := f.find("lstat", name)
	if err != nil {
		return nil, err
	}
	return found, nil
}

// ReadDir returns a folder's entries, sorted by name.
func (f *FS) ReadDir(name string) ([]fs.DirEntry, error) {
	found, err := f.find("readdir", name)
	if err != nil {
		return nil, err
	}
	if !found.IsDir() {
		return nil, &fs.PathError{Op: "readdir", Path: name, Err: fs.ErrInvalid}
	}
	// Git sorts a folder as if its name ended in a slash.
	return slices.SortedFunc(slices.Values(found.children), func(a, b fs.DirEntry) int {
		return strings.Compare(a.Name(), b.Name())
	}), nil
}

// ReadLink returns the target of a link.
func (f *FS) ReadLink(name string) (string, error) {
	found, err := f.find("readlink", name)
	if err != nil {
		return "", err
	}
	if found.mode.Type() != fs.ModeSymlink {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: fs.ErrInvalid}
	}
	target, _, err := found.repository.read(found.id)
	return string(target), err
}

// Open opens a regular file. Folders are read with ReadDir.
func (f *FS) Open(name string) (fs.File, error) {
	found, err := f.find("open", name)
	if err != nil {
		return nil, err
	}
	if !found.mode.IsRegular() {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	data, size, err := found.repository.read(found.id)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return &file{entry: found, content: bytes.NewReader(data), size: size}, nil
}

// entry is both an fs.DirEntry and an fs.FileInfo.
type entry struct {
	name        string
	mode        fs.FileMode
	id          string
	isSubmodule bool
	repository  *blobs
	children    []fs.DirEntry
}

func (e *entry) Name() string               { return e.name }
func (e *entry) Mode() fs.FileMode          { return e.mode }
func (e *entry) Type() fs.FileMode          { return e.mode.Type() }
func (e *entry) IsDir() bool                { return e.mode.IsDir() }
func (e *entry) Info() (fs.FileInfo, error) { return e, nil }
func (*entry) ModTime() time.Time           { return time.Time{} }

func (e *entry) Sys() any {
	if e.isSubmodule {
		return snapshot.Submodule(e.id)
	}
	return nil
}

// Size reads the file, since listing every size would make a partial clone fetch every file.
func (e *entry) Size() int64 {
	if e.IsDir() {
		return 0
	}
	_, size, _ := e.repository.read(e.id)
	return size
}

type file struct {
	*entry

	content *bytes.Reader
	size    int64
}

func (f *file) Size() int64                { return f.size }
func (f *file) Stat() (fs.FileInfo, error) { return f, nil }
func (*file) Close() error                 { return nil }

func (f *file) Read(buffer []byte) (int, error) {
	count, err := f.content.Read(buffer)
	if errors.Is(err, io.EOF) && f.size > f.content.Size() {
		err = errors.New("is too large to be read from git")
	}
	return count, err
}
