package merge

import (
	"ctrdlint/merge/keypath"
	"ctrdlint/merge/source"
)

// Key is a path through the configuration. It prints in TOML's dotted form.
type Key = keypath.Key

// Fate is what became of a Write.
type Fate string

// The fates. Only InEffect reaches the running daemon.
const (
	InEffect        Fate = "in effect"
	Overridden      Fate = "overridden"
	PluginReplaced  Fate = "plugin table replaced"
	EntryReplaced   Fate = "entry replaced"
	ZeroIgnored     Fate = "zero value ignored"
	UnknownKey      Fate = "unknown key"
	UnknownPlugin   Fate = "unknown plugin"
	LostInMigration Fate = "lost in migration"
	Shadowed        Fate = "shadowed by another spelling"
	PluginDisabled  Fate = "plugin disabled"
	NeverImported   Fate = "file never imported"
	Rejected        Fate = "rejected"
	// LostInJoining is met before containerd starts, as a distribution makes one file of several parts.
	LostInJoining Fate = "dropped by the distribution"
	// Undecided is not a loss: the name of the key or of its table is unknown, and so is its fate.
	Undecided Fate = "not decidable"
)

// Write is one assignment in a file, or a table that the file opens and leaves empty.
type Write struct {
	// Span covers the key and the value, ValueSpan the value alone.
	Span, ValueSpan source.Span
	// Items are the spans of an array's items.
	Items []source.Span
	// Header is the table header above the assignment; zero at the top of a file.
	Header source.Span
	// Key is the path as written; Moved is where migration and decoding took it.
	Key, Moved Key
	// Data is the TOML value: a string, int64, float64, bool, []any or map[string]any.
	Data any
	// Unknown says that Data, or an item of it, only stands in for what a build step will put there.
	// It may then be a string, whatever type the key has.
	Unknown bool
	Fate    Fate
	// Cause is the text that decided a fate other than InEffect, if there is any.
	Cause source.Span
	// Scope is the start of Moved that met this fate as a whole: the replaced plugin,
	// the first unknown name, the dropped table.
	Scope Key
	// Code tells apart the ways of meeting one fate. Reason says the same to people, and may change.
	Code   ReasonCode
	Reason string
}

// File is a configuration file that the simulation met.
type File struct {
	// Path is the name by which containerd knows the file. Source.Path has the links resolved.
	Path   string
	Source *source.File
	// ImportedBy is the `imports` entry that queued the file; zero for the main config file.
	ImportedBy source.Span
	// Version is the config version that the file states, or 0.
	Version     int
	VersionSpan source.Span
	// Forgiven is invalid TOML that this release reads all the same. Its Message is empty if there is none.
	Forgiven Fault
	// Writes are in file order. There are none if the file does not parse.
	Writes []*Write

	// splices are the unknown texts between its statements, in order.
	splices []source.Span
}

// Import is one entry of an `imports` list.
type Import struct {
	// Default says that no file has the entry. Its Span is then the top of the main config file.
	Default bool
	Span    source.Span
	// Written is the entry's text, Pattern what containerd makes of it. A relative one starts at the root.
	Written, Pattern string
	// Matches are the paths that it queued.
	Matches []string
}

// FaultKind sorts the reasons for which containerd refuses a configuration.
type FaultKind string

// The kinds of fault.
const (
	FaultSyntax     FaultKind = "syntax"
	FaultTemplate   FaultKind = "template"
	FaultImport     FaultKind = "import"
	FaultVersion    FaultKind = "version"
	FaultPluginName FaultKind = "plugin name"
	FaultType       FaultKind = "type"
	FaultProxy      FaultKind = "proxy plugin"
)

// Fault is a reason for which the daemon exits while it loads its configuration.
type Fault struct {
	Kind    FaultKind
	Message string
	Span    source.Span
	// Other is a second place that takes part, such as the first of two equal headers.
	Other source.Span
	// Key is the key concerned, if there is one.
	Key Key
}
