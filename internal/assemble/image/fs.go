package image

import (
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"time"

	"ctrdlint/internal/nodefs"
)

func (i *Image) lookUp(operation, name string, followLast bool) (*node, error) {
	if !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: operation, Path: name, Err: fs.ErrInvalid}
	}
	found, err := i.find(name, followLast, nil)
	if err != nil {
		return nil, &fs.PathError{Op: operation, Path: name, Err: err}
	}
	return found, nil
}

// Open implements fs.FS. The archive is not touched before the first Read.
func (i *Image) Open(name string) (fs.File, error) {
	found, err := i.lookUp("open", name, true)
	if err != nil {
		return nil, err
	}
	opened := &file{node: *found}
	opened.name = path.Base(name)
	return opened, nil
}

// Lstat implements fs.ReadLinkFS.
func (i *Image) Lstat(name string) (fs.FileInfo, error) {
	found, err := i.lookUp("lstat", name, false)
	if err != nil {
		return nil, err
	}
	return found, nil
}

// ReadLink implements fs.ReadLinkFS.
func (i *Image) ReadLink(name string) (string, error) {
	found, err := i.lookUp("readlink", name, false)
	if err != nil {
		return "", err
	}
	if found.mode&fs.ModeSymlink == 0 {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: fs.ErrInvalid}
	}
	return found.target, nil
}

// A node is its own fs.FileInfo.

func (n *node) Name() string       { return n.name }
func (n *node) Mode() fs.FileMode  { return n.mode }
func (n *node) IsDir() bool        { return n.mode.IsDir() }
func (n *node) ModTime() time.Time { return time.Time{} }
func (n *node) Sys() any           { return nil }

func (n *node) Size() int64 {
	if n.content == nil {
		return 0
	}
	return n.content.size
}

// file is an open node.
type file struct {
	node
	// opened is set by the first Read, and unlisted by the first ReadDir.
	opened   input
	unlisted []string
	isListed bool
}

func (f *file) Stat() (fs.FileInfo, error) { return &f.node, nil }

func (f *file) Read(buffer []byte) (int, error) {
	if f.content == nil {
		return 0, nodefs.ErrNotRegular
	}
	if f.opened.Reader == nil {
		opened, err := f.content.open()
		if err != nil {
			return 0, err
		}
		f.opened = opened
	}
	return f.opened.Read(buffer)
}

func (f *file) ReadDir(count int) ([]fs.DirEntry, error) {
	if !f.IsDir() {
		return nil, nodefs.ErrNotDir
	}
	if !f.isListed {
		f.unlisted, f.isListed = slices.Sorted(maps.Keys(f.children)), true
	}
	if count > 0 && len(f.unlisted) == 0 {
		return nil, io.EOF
	}
	if count <= 0 || count > len(f.unlisted) {
		count = len(f.unlisted)
	}
	entries := make([]fs.DirEntry, count)
	for i, name := range f.unlisted[:count] {
		entries[i] = fs.FileInfoToDirEntry(f.children[name])
	}
	f.unlisted = f.unlisted[count:]
	return entries, nil
}

func (f *file) Close() error {
	if f.opened.Reader != nil {
		f.opened.close()
		f.opened = input{}
	}
	return nil
}
