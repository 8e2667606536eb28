// Package join describes how a distribution makes one config file of several parts, before containerd starts.
//
// The joining itself is merge's, so that a value which a part loses stays in the ledger.
package join

import "ctrdlint/internal/syntax/tomldoc"

// FS is a node's file system in which a distribution lays parts over some files.
type FS interface {
	// Joined returns what is laid over the file at a node path, or nil.
	Joined(nodePath string) *Parts
}

// Parts are files that are laid over another, in order. Tables are joined key by key, and any other
// value is replaced, unless the Method says otherwise.
type Parts struct {
	Method

	Paths []string
}

// Method is one distribution's way of joining.
type Method struct {
	// Tool names what does the joining, for messages.
	Tool string
	// Dialect is that of the tool's parser, whatever containerd's is.
	Dialect tomldoc.Dialect
	// AppendsArrays adds a later array's items to the earlier one.
	AppendsArrays bool
	// IgnoresEmpty keeps the earlier value where the later one is "", 0 or [].
	IgnoresEmpty bool
	// KeepsTypes refuses a later value of another type.
	KeepsTypes bool
	// SkipsOtherVersions leaves out a part that states another `version` than the file.
	SkipsOtherVersions bool
	// ViaJSON turns a whole float, such as 1.0, into an integer.
	ViaJSON bool
}
