package nodefs

import (
	"io/fs"

	"ctrdlint/merge/source"
)

// Facts are what is known of a node's files besides their bytes.
type Facts struct {
	// Assembly returns where the bytes of a file come from, or nil if it is stored as it stands.
	Assembly func(nodePath string) source.Assembly
	// IsAssumed reports whether a file only takes the place of one that the repository lacks.
	IsAssumed func(nodePath string) bool
	// Final says that no build step will change the text, so that nothing in it is a placeholder.
	Final bool
	// Joins has the parts that a distribution lays over a file, by that file's node path.
	Joins map[string]*Parts
	// Added are the node paths that the user has put there, and so expects containerd to read.
	Added []string
	// RancherFork says that the node runs the fork of containerd inside k3s and RKE2.
	RancherFork bool
}

// FactsOf returns the facts of a file system that has a Facts method, and none for any other.
// Their functions are never nil.
func FactsOf(fsys fs.FS) Facts {
	var facts Facts
	if described, ok := fsys.(interface{ Facts() Facts }); ok {
		facts = described.Facts()
	}
	if facts.Assembly == nil {
		facts.Assembly = func(string) source.Assembly { return nil }
	}
	if facts.IsAssumed == nil {
		facts.IsAssumed = func(string) bool { return false }
	}
	return facts
}

// Facts says which of the stack's files are assembled or assumed.
func (s *Stack) Facts() Facts { return Facts{Assembly: s.Assembly, IsAssumed: s.IsAssumed} }
