package reference

import (
	"maps"
	"slices"
	"sync"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/merge/keypath"
	"ctrdlint/merge/release"
)

// Node is a key or a table at its place in a file.
type Node struct {
	// Entry is nil for the top of the file, and for a plugin that has no settings.
	*Entry
	Shape
	// Members are by name, with Any for the entries of a map and the items of a list.
	Members map[string]*Node
}

// Tree returns the keys of a release as a file of some config versions spells them.
func Tree(file File, rel release.Release, versions ...int) *Node {
	root := &Node{Shape: Shape{Type: Table}}
	for _, version := range versions {
		root.add(file, rel, version)
	}
	return root
}

func (n *Node) add(file File, rel release.Release, version int) {
	place := func(key keypath.Key, shape Shape) {
		spelt := key
		if version == 1 && len(key) > 1 && key[0] == "plugins" {
			short := keys.ShortName(key[1])
			if keys.FullName(short) != key[1] && !profile.NamesPluginsByVersion.Has(rel) {
				return // containerd 2 takes this short name for another plugin.
			}
			spelt = keypath.Key{"plugins", short}.Child(key[2:]...)
		}
		n.place(file, key, spelt).Shape = shape
	}
	for _, entry := range Entries() {
		if shape, has := entry.inVersion(rel, version); has && entry.File == file {
			place(entry.In(max(version, 2)), shape)
		}
	}
	known := profile.Of(rel)
	for _, plugin := range known.PluginNames() {
		if file == Config && known.Plugins.Member(plugin) == nil {
			place(keypath.Key{"plugins", plugin}, Shape{Type: Table})
		}
	}
}

// inVersion is On for a file of an older config version, in which a release also takes the keys that it converts.
func (e *Entry) inVersion(rel release.Release, version int) (Shape, bool) {
	shape, has := e.On(rel)
	if successor, _ := keys.NewestForm(e.Key, nil); !has && version < 3 && !slices.Equal(successor, e.Key) {
		if _, converts := lookup(Config, successor).On(rel); converts {
			return e.On(everyRelease()[0])
		}
	}
	return shape, has
}

// place returns the node of a key as a file spells it, and makes it and the tables above it if need be.
func (n *Node) place(file File, key, spelt keypath.Key) *Node {
	for i, name := range spelt {
		if n.Members == nil {
			n.Members = map[string]*Node{}
		}
		if n.Members[name] == nil {
			n.Members[name] = &Node{Entry: lookup(file, key[:i+1]), Shape: Shape{Type: Table}}
		}
		n = n.Members[name]
	}
	return n
}

// Accepted returns the config versions whose names count in a file that states one. Zero stands for a file that
// states none, which may be a drop-in of any version.
func Accepted(rel release.Release, stated int) []int {
	if stated > 0 && profile.NamesPluginsByVersion.Has(rel) {
		return []int{stated}
	}
	var versions []int
	for version := max(stated, 1); version <= profile.Of(rel).ConfigVersion; version++ {
		versions = append(versions, version)
	}
	return versions
}

// At returns the node that a key leads to, or nil. A header names no index, so that of a list may be left out.
func (n *Node) At(key keypath.Key) *Node {
	for _, name := range key {
		switch item := n.Members[Any]; {
		case n.Members[name] != nil:
			n = n.Members[name]
		case n.Type == List && item.Members[name] != nil:
			n = item.Members[name]
		case item != nil:
			n = item
		default:
			return nil
		}
	}
	return n
}

// Names returns those of the members, sorted.
func (n *Node) Names() []string { return slices.Sorted(maps.Keys(n.Members)) }

// everyKey holds, for each kind of file, the keys of all series and config versions.
var everyKey = sync.OnceValue(func() map[File]*Node {
	trees := map[File]*Node{Config: {}, Hosts: {}}
	for file, root := range trees {
		for _, rel := range release.Lines() {
			for _, version := range Accepted(rel, 0) {
				root.add(file, rel, version)
			}
		}
	}
	return trees
})

// Lookup returns the entry of a key as a file of any release spells it, or nil.
func Lookup(file File, key keypath.Key) *Entry {
	if node := everyKey()[file].At(key); node != nil {
		return node.Entry
	}
	return nil
}
