package snapshot

import (
	"io/fs"

	"ctrdlint/internal/nodefs"
)

// route returns the file system that holds a file, and the file's name there.
func (w *Snapshot) route(name string) (fs.FS, string) {
	file := nodefs.Absolute("/", name)
	if inside, ok := nodefs.Below(w.top, file); ok && w.commit != nil {
		return w.commit, inside
	}
	return w.machine, nodefs.Relative("/", file)
}

// Lstat implements fs.ReadLinkFS. Like the other methods of that interface it also takes an absolute path.
func (w *Snapshot) Lstat(name string) (fs.FileInfo, error) { return fs.Lstat(w.route(name)) }

// ReadLink implements fs.ReadLinkFS.
func (w *Snapshot) ReadLink(name string) (string, error) { return fs.ReadLink(w.route(name)) }

// ReadDir implements fs.ReadDirFS.
func (w *Snapshot) ReadDir(name string) ([]fs.DirEntry, error) { return fs.ReadDir(w.route(name)) }

// Open implements fs.FS.
func (w *Snapshot) Open(name string) (fs.File, error) {
	if w.isRecording {
		w.reads.Store(nodefs.Absolute("/", name), true)
	}
	return w.open(name)
}

func (w *Snapshot) open(name string) (fs.File, error) {
	fsys, inside := w.route(name)
	return fsys.Open(inside)
}
