// Package reason names the ways in which a written value meets its fate. Each constant is the
// text of a merge.Write's Reason, by which rules tell them apart.
package reason

// Reasons for merge.LostInMigration.
const (
	NoRuntimesTable  = "migration moves it only if a containerd.runtimes table stands beside it"
	OldNameWins      = "migration puts the value under the old name in its place"
	NewNameWins      = "migration drops it, because the new name is set too"
	DroppedKey       = "migration does not carry this key over"
	TaskWipesShim    = "migrating the task plugin's table erases the shim manager's"
	NeedsAddress     = "migration moves it only if the same file sets the address"
	NewTableWins     = "migration drops the old section, because the same file has the new table"
	ResetByMigration = "migrating a later file writes a value of its own over it"
	NotMigrated      = "the name belongs to an older config version, and is not migrated"
	ShortAndFullName = "one file has the plugin under its short and its full name, and either may win"
)

// Reasons for merge.UnknownPlugin.
const (
	NoSuchPlugin       = "the release has no plugin of this name"
	NoSettings         = "the plugin has no settings"
	FullNameInVersion1 = "config version 1 knows plugins by their short names only"
)

// Reasons for merge.UnknownKey, merge.Rejected and merge.Overridden.
const (
	RuncOption  = "the runc shim's options are decoded for each pod"
	FollowsGRPC = "with no ttrpc.address, the ttrpc socket takes the owner of the gRPC socket"
	WrongType   = "containerd exits on this value"
)
