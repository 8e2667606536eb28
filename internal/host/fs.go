package host

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"ctrdlint/internal/nodefs"
)

// route does one operation on the host, or in the snapshot if that holds the file.
func route[T any](
	w *Workspace,
	name string,
	host func(string) (T, error),
	snapshot func(fs.FS, string) (T, error),
) (T, error) {
	file := nodefs.Absolute("/", name)
	if inside, ok := nodefs.Below(w.top, file); ok && w.snapshot != nil {
		return snapshot(w.snapshot, inside)
	}
	return host(file)
}

// Lstat implements fs.ReadLinkFS. Like the other methods of that interface it also takes an absolute path.
func (w *Workspace) Lstat(name string) (fs.FileInfo, error) {
	info, err := route(w, name, os.Lstat, fs.Lstat)
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, syscall.ENAMETOOLONG) {
		return nil, syscall.ENOENT // No file can have such a name.
	}
	return info, err
}

// ReadLink implements fs.ReadLinkFS.
func (w *Workspace) ReadLink(name string) (string, error) {
	return route(w, name, os.Readlink, fs.ReadLink)
}

// ReadDir implements fs.ReadDirFS.
func (w *Workspace) ReadDir(name string) ([]fs.DirEntry, error) {
	return route(w, name, os.ReadDir, fs.ReadDir)
}

// Open implements fs.FS.
func (w *Workspace) Open(name string) (fs.File, error) {
	// With O_NONBLOCK a file that has become a pipe since it was looked at cannot hold up the run.
	open := func(file string) (fs.File, error) { return os.OpenFile(file, os.O_RDONLY|syscall.O_NONBLOCK, 0) }
	return route(w, name, open, fs.FS.Open)
}
