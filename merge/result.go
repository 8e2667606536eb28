// Package merge replays what one containerd release does with a node's configuration files,
// and keeps a record of every assignment, winner or loser. It reads only the fs.FS it is given.
package merge

import (
	"io/fs"

	"ctrdlint/merge/release"
	"ctrdlint/merge/source"
)

// DefaultConfig is the file that containerd reads unless told otherwise.
const DefaultConfig = "/etc/containerd/config.toml"

// Node is the file system of a machine that runs containerd.
type Node struct {
	// FS is the root directory. Links are followed, inside it, if it is an fs.ReadLinkFS.
	FS fs.FS
	// Config is the daemon's --config flag; empty means DefaultConfig.
	Config string
	// Flags are the rest of its command line.
	Flags []Flag
	// Provided are path.Match patterns for node paths that FS lacks but the running node has.
	Provided []string
	// Origin gives the name that reports use for a node path. If nil, the leading slash is dropped.
	Origin func(nodePath string) string
	// OnRead is shown each file that is read from FS. It may be nil.
	OnRead func(*source.File)
}

// Result is what a release makes of a node's files.
type Result struct {
	Release release.Release
	// Windows says that the files are written for Windows, whose defaults and plugins then apply.
	Windows bool
	// RancherFork says that the daemon is the fork inside k3s and RKE2, which has a few more keys.
	RancherFork bool
	// Files are in load order. The parts that a distribution lays over a file follow it.
	Files []*File
	// Strays lie where drop-ins usually do, and nothing imports them.
	Strays  []*File
	Imports []Import
	// Writes is the record of writes: those of Files, of the node's Flags, and of Strays.
	Writes []*Write
	// Faults make the daemon exit. The simulation goes on past each, to find the others.
	Faults []Fault
	// Partial is set when a file could not be read, parsed or understood, so that Config lacks its values.
	Partial bool
	// Version is the config version on which the daemon acts.
	Version int
	// Config holds the values that the daemon uses, under this release's own names.
	// A disabled plugin has no table in it.
	Config *Value

	openings []opening
	// final says that nothing in the node's text is a placeholder.
	final    bool
	disabled map[string]source.Span
	printed  func() *Value
}

// Printed returns the values that `containerd config dump` prints, or would print but for Faults.
func (r *Result) Printed() *Value { return r.printed() }

// Disabled reports whether `disabled_plugins` switches off the plugin of this full name, and where.
func (r *Result) Disabled(plugin string) (source.Span, bool) {
	span, found := r.disabled[plugin]
	return span, found
}
