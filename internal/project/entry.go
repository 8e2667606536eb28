package project

import (
	"bytes"
	"io/fs"
	"path"
	"strings"
	"time"
)

type entryKind int

const (
	onDisk entryKind = iota
	madeFile
	madeDir
	// removed hides what lower layers have at the path.
	removed
)

// entry is what one layer has at one path.
type entry struct {
	kind entryKind
	// disk is where the content lies, or, for a made file, the file that it patches.
	disk string
	// label names a made file that patches none.
	label    string
	data     []byte
	children map[string]*entry
}

func diskEntry(file string) *entry { return &entry{kind: onDisk, disk: file} }

func newDir() *entry { return &entry{kind: madeDir, children: map[string]*entry{}} }

// layerWith returns a layer that has nothing but content, at a node path.
func layerWith(nodePath string, content *entry) *entry {
	if nodePath = path.Join("/", nodePath); nodePath == "/" {
		return content
	}
	layer := newDir()
	layer.put(nodePath, content)
	return layer
}

// put sets a clean node path in a made directory, and reports false if something other
// than a made directory is in the way.
func (e *entry) put(nodePath string, content *entry) bool {
	name, rest, deeper := strings.Cut(strings.TrimPrefix(nodePath, "/"), "/")
	if e.kind != madeDir || name == "" {
		return false
	}
	if !deeper {
		e.children[name] = content
		return true
	}
	if e.children[name] == nil {
		e.children[name] = newDir()
	}
	return e.children[name].put(rest, content)
}

// madeInfo describes a file or directory that exists only in memory.
type madeInfo struct {
	name  string
	entry *entry
}

func (i madeInfo) Name() string       { return i.name }
func (i madeInfo) Size() int64        { return int64(len(i.entry.data)) }
func (i madeInfo) ModTime() time.Time { return time.Time{} }
func (i madeInfo) IsDir() bool        { return i.entry.kind == madeDir }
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
