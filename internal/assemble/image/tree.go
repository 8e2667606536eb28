package image

import (
	"fmt"
	"io/fs"
	"path"
	"strings"

	"ctrdlint/internal/nodefs"
)

const (
	whiteoutPrefix = ".wh."
	opaqueMarker   = ".wh..wh..opq"
	// maxLinks is the number of links that Linux follows in one lookup.
	maxLinks = 40
)

// node is a file, directory or link of the image.
type node struct {
	name string
	mode fs.FileMode
	// layer is the number of the layer that wrote the node, or 0 if the archive has no layers.
	layer    int
	children map[string]*node
	target   string
	content  *content
}

func newDir(name string, layer int) *node {
	return &node{name: name, mode: fs.ModeDir | 0o755, layer: layer, children: map[string]*node{}}
}

// apply lays a tar over the image.
func (i *Image) apply(layer *archive, number int) error {
	// A whiteout hides only what lower layers have, wherever it stands in its own.
	for _, entry := range layer.entries {
		dir, name := path.Split(entry.path)
		if strings.HasPrefix(name, whiteoutPrefix) {
			i.whiteOut(dir, name)
		}
	}
	dirs := &dirCreator{budget: layer.budget, layer: number}
	for _, entry := range layer.entries {
		if err := i.add(entry, dirs); err != nil {
			return err
		}
	}
	return nil
}

// whiteOut follows no link, since the same layer may replace that link with a directory.
func (i *Image) whiteOut(dir, marker string) {
	parent := i.root
	for name := range strings.FieldsFuncSeq(dir, func(r rune) bool { return r == '/' }) {
		parent = parent.children[name]
		if parent == nil {
			return
		}
	}
	if marker == opaqueMarker {
		clear(parent.children)
	}
	delete(parent.children, strings.TrimPrefix(marker, whiteoutPrefix))
}

// dirCreator creates the directories that a layer implies, within the budget.
type dirCreator struct {
	*budget
	layer int
}

func (i *Image) add(added entry, m *dirCreator) error {
	dir, name := path.Split(added.path)
	if name == "." {
		return nil
	}
	if err := m.nodes.spend(1); err != nil {
		return err
	}
	parent, err := i.find(dir, true, m)
	if err == nil && !parent.mode.IsDir() {
		err = nodefs.ErrNotDir
	}
	if err != nil {
		return fmt.Errorf("has the entry %q, which cannot be unpacked: %w", added.path, err)
	}
	made := &node{name: name, mode: added.mode, layer: m.layer, target: added.target, content: added.content}
	switch {
	case strings.HasPrefix(name, whiteoutPrefix):
		return nil
	case added.mode.IsDir():
		made.children = map[string]*node{}
		if old := parent.children[name]; old != nil && old.mode.IsDir() {
			made.children = old.children
		}
	case added.mode.IsRegular() && added.content == nil:
		original, err := i.find(added.target, false, m)
		if err != nil || original.mode.IsDir() {
			return fmt.Errorf("has the hard link %q to %q, which is not a file in it", added.path, added.target)
		}
		made.mode, made.target, made.content = original.mode, original.target, original.content
	}
	parent.children[name] = made
	return nil
}

// find looks a path up as after chroot. With a dirCreator, what is missing becomes a directory.
func (i *Image) find(nodePath string, followLast bool, m *dirCreator) (*node, error) {
	trail, links := append(make([]*node, 0, 16), i.root), 0
	for rest := nodePath; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next, err := trail[len(trail)-1].child(name, m)
		switch {
		case err != nil:
			return nil, err
		case name == "..":
			trail = trail[:max(len(trail)-1, 1)]
		case next == nil:
		case next.mode&fs.ModeSymlink == 0 || rest == "" && !followLast:
			trail = append(trail, next)
		case links == maxLinks || len(next.target) > maxPathLength:
			return nil, nodefs.ErrLinkLoop
		default:
			links, rest = links+1, strings.TrimSuffix(next.target+"/"+rest, "/")
			if path.IsAbs(next.target) {
				trail = trail[:1]
			}
		}
	}
	return trail[len(trail)-1], nil
}

// child returns nil for the names that are not entries: "", "." and "..".
func (n *node) child(name string, m *dirCreator) (*node, error) {
	if m != nil && m.steps.spend(1) != nil {
		return nil, m.steps.exceeded
	}
	found := n.children[name]
	switch {
	case !n.mode.IsDir():
		return nil, nodefs.ErrNotDir
	case found != nil, name == "", name == ".", name == "..":
		return found, nil
	case m == nil:
		return nil, fs.ErrNotExist
	}
	// The name may be part of a path that following a link has made.
	name = strings.Clone(name)
	n.children[name] = newDir(name, m.layer)
	return n.children[name], m.nodes.spend(1)
}
