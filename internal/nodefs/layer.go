package nodefs

import (
	"bytes"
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
	data []byte
	info fs.FileInfo
}

func openInMemory(data []byte, info fs.FileInfo) memoryFile {
	return memoryFile{bytes.NewReader(data), slices.Clip(data), info}
}

func (f memoryFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f memoryFile) Close() error               { return nil }
