package build

import (
	"maps"
	"path"
	"slices"

	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// File is what a plan has made of one node path.
type File struct {
	Text text.Text
	// By is the step that last changed the file.
	By source.Span
	// Removed says that the file is gone, even if the base has it.
	Removed bool
	// Unknown says why the content cannot be told. It is empty if Text holds it.
	Unknown string
}

// files are a node's own, by clean absolute path.
type files struct{ written map[string]File }

// Written returns the node paths that the plan has written or removed, sorted.
func (f *files) Written() []string { return slices.Sorted(maps.Keys(f.written)) }

func (f *files) put(nodePath string, file File) {
	if f.written == nil {
		f.written = map[string]File{}
	}
	f.written[path.Join("/", nodePath)] = file
}

// File returns a file as it now stands. It reports false if neither the plan nor the base says anything about it.
func (n *Node) File(nodePath string) (File, bool) {
	nodePath = path.Join("/", nodePath)
	if file, found := n.written[nodePath]; found || n.Base == nil {
		return file, found
	}
	resolved, data, err := nodefs.New(n.Base).ReadFile(nodePath)
	if err != nil {
		return File{}, false
	}
	stored := &source.File{Name: nodefs.NameOf(n.Base, resolved), Data: data}
	return File{Text: text.OfFile(stored)}, true
}

// Write replaces a file's content.
func (n *Node) Write(nodePath string, content text.Text, by source.Span) {
	n.put(nodePath, File{Text: content, By: by.Origin()})
}

// Append adds to a file, which it creates if need be.
func (n *Node) Append(nodePath string, content text.Text, by source.Span) {
	file, _ := n.File(nodePath)
	n.put(nodePath, File{Text: text.Concat(file.Text, content), By: by.Origin(), Unknown: file.Unknown})
}

// Remove deletes a file.
func (n *Node) Remove(nodePath string, by source.Span) {
	n.put(nodePath, File{By: by.Origin(), Removed: true})
}

// WriteUnknown records a write whose content cannot be told. If containerd reads that file, the
// step is reported as not checked, and why completes "this was not checked, because ...".
func (n *Node) WriteUnknown(nodePath string, by source.Span, why string) {
	n.put(nodePath, File{By: by.Origin(), Unknown: why})
}
