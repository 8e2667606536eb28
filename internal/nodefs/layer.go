package nodefs

import (
	"bytes"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"ctrdlint/merge/source"
)

type layerKind int

const (
	stored layerKind = iota
	madeFile
	madeDir
	// removed hides what lower layers have at the path.
	removed
)

// Layer is a file or directory of some fs.FS, or one that exists only in memory.
type Layer struct {
	kind layerKind
	// fsys and path say where the content lies or, for a made file, which file it patches.
	fsys fs.FS
	path string
	// label names a made file that patches none.
	label    string
	data     []byte
	assembly source.Assembly
	assumed  bool
	children map[string]*Layer
}

// Stored returns what a file system has at a clean absolute path.
func Stored(fsys fs.FS, file string) *Layer { return &Layer{kind: stored, fsys: fsys, path: file} }

// Made returns a file that exists only in memory.
func Made(file *source.File) *Layer {
	return &Layer{kind: madeFile, label: file.Name, data: file.Data, assembly: file.Assembly}
}

// Assumed returns a root file that stands in for one that the repository lacks.
func Assumed(content string) *Layer {
	return &Layer{kind: madeFile, label: "<assumed config.toml>", data: []byte(content), assumed: true}
}

// Removed returns an entry that hides what lower layers have at its path.
func Removed() *Layer { return &Layer{kind: removed} }

func newDir() *Layer { return &Layer{kind: madeDir, children: map[string]*Layer{}} }

// At returns a layer that has nothing but content, at a node path.
func At(nodePath string, content *Layer) *Layer {
	if nodePath = path.Join("/", nodePath); nodePath == "/" {
		return content
	}
	layer := newDir()
	layer.put(nodePath, content)
	return layer
}

// put sets a clean node path in a made directory, and reports false if something other
// than a made directory is in the way.
func (l *Layer) put(nodePath string, content *Layer) bool {
	name, rest, deeper := strings.Cut(strings.TrimPrefix(nodePath, "/"), "/")
	if l.kind != madeDir || name == "" {
		return false
	}
	if !deeper {
		l.children[name] = content
		return true
	}
	if l.children[name] == nil {
		l.children[name] = newDir()
	}
	return l.children[name].put(rest, content)
}

// child returns what a directory has under a name.
func (l *Layer) child(name string) (*Layer, fs.FileInfo, error) {
	if l.kind == stored {
		file := inDir(l.path, name)
		info, err := fs.Lstat(l.fsys, relative(file))
		if err != nil {
			return nil, nil, err
		}
		return Stored(l.fsys, file), info, nil
	}
	child := l.children[name]
	switch {
	case child == nil:
		return nil, nil, errAbsent
	case child.kind != stored:
		return child, madeInfo{name, child}, nil
	}
	info, err := fs.Lstat(child.fsys, relative(child.path))
	return child, renamedInfo{info, name}, err
}

// read returns the bytes of a file that is expected to have some size.
func (l *Layer) read(size int64) ([]byte, error) {
	data := l.data
	if l.kind == stored {
		file, err := l.fsys.Open(relative(l.path))
		if err != nil {
			return nil, cause(err)
		}
		defer func() { _ = file.Close() }()
		buffer := bytes.NewBuffer(make([]byte, 0, min(size, MaxFileSize)+bytes.MinRead))
		if _, err := buffer.ReadFrom(io.LimitReader(file, MaxFileSize+1)); err != nil {
			return nil, cause(err)
		}
		data = buffer.Bytes()
	}
	if len(data) > MaxFileSize {
		return nil, ErrTooLarge
	}
	return slices.Clip(data), nil
}

// renamedInfo gives a file the name that it has on the node.
type renamedInfo struct {
	fs.FileInfo
	name string
}

func (i renamedInfo) Name() string { return i.name }

// madeInfo describes a file or directory that exists only in memory.
type madeInfo struct {
	name  string
	layer *Layer
}

func (i madeInfo) Name() string       { return i.name }
func (i madeInfo) Size() int64        { return int64(len(i.layer.data)) }
func (i madeInfo) ModTime() time.Time { return time.Time{} }
func (i madeInfo) IsDir() bool        { return i.layer.kind == madeDir }
func (i madeInfo) Sys() any           { return nil }

func (i madeInfo) Mode() fs.FileMode {
	if i.IsDir() {
		return fs.ModeDir | 0o755
	}
	return 0o644
}

type memoryFile struct {
	*bytes.Reader
	info fs.FileInfo
}

func (f memoryFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f memoryFile) Close() error               { return nil }
