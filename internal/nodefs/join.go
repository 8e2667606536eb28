package nodefs

import "ctrdlint/internal/syntax/tomldoc"

// Parts are files that are laid over another, in order. Tables are joined key by key, and any other
// value is replaced, unless the Method says otherwise.
type Parts struct {
	JoinMethod

	Paths []string
}

// JoinMethod is one distribution's way of joining.
type JoinMethod struct {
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
