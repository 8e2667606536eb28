package merge

// ReasonCode tells apart the ways in which a Write meets one fate. It is empty if the fate says it all.
type ReasonCode string

// Reasons for LostInMigration.
const (
	ReasonNoRuntimesTable  ReasonCode = "no-runtimes-table"
	ReasonOldNameWins      ReasonCode = "old-name-wins"
	ReasonNewNameWins      ReasonCode = "new-name-wins"
	ReasonDroppedKey       ReasonCode = "dropped-key"
	ReasonTaskWipesShim    ReasonCode = "task-wipes-shim"
	ReasonNeedsAddress     ReasonCode = "needs-address"
	ReasonNewTableWins     ReasonCode = "new-table-wins"
	ReasonResetByMigration ReasonCode = "reset-by-migration"
	ReasonNotMigrated      ReasonCode = "not-migrated"
	ReasonShortAndFullName ReasonCode = "short-and-full-name"
)

// Reasons for UnknownPlugin.
const (
	ReasonNoSuchPlugin       ReasonCode = "no-such-plugin"
	ReasonNoSettings         ReasonCode = "no-settings"
	ReasonFullNameInVersion1 ReasonCode = "full-name-in-version-1"
)

// Reasons for UnknownKey, Rejected and Overridden.
const (
	ReasonRuncOption  ReasonCode = "runc-option"
	ReasonFollowsGRPC ReasonCode = "follows-grpc"
	ReasonFlag        ReasonCode = "flag"
	ReasonWrongType   ReasonCode = "wrong-type"
)

// Reasons for LostInJoining.
const (
	ReasonPartSkipped ReasonCode = "part-skipped"
	ReasonEmptyInPart ReasonCode = "empty-in-part"
)

var reasons = map[ReasonCode]string{
	ReasonNoRuntimesTable:    "migration moves it only if a containerd.runtimes table stands beside it",
	ReasonOldNameWins:        "migration puts the value under the old name in its place",
	ReasonNewNameWins:        "migration drops it, because the new name is set too",
	ReasonDroppedKey:         "migration does not carry this key over",
	ReasonTaskWipesShim:      "migrating the task plugin's table erases the shim manager's",
	ReasonNeedsAddress:       "migration moves it only if the same file sets the address",
	ReasonNewTableWins:       "migration drops the old section, because the same file has the new table",
	ReasonResetByMigration:   "migrating a later file writes a value of its own over it",
	ReasonNotMigrated:        "the name belongs to an older config version, and is not migrated",
	ReasonShortAndFullName:   "one file has the plugin under its short and its full name, and either may win",
	ReasonNoSuchPlugin:       "the release has no plugin of this name",
	ReasonNoSettings:         "the plugin has no keys",
	ReasonFullNameInVersion1: "config version 1 knows plugins by their short names only",
	ReasonRuncOption:         "the runc shim's options are decoded for each pod",
	ReasonFollowsGRPC:        "with no ttrpc.address, the ttrpc socket takes the owner of the gRPC socket",
	ReasonFlag:               "a flag on the daemon's command line beats the config",
	ReasonPartSkipped:        "the patch states another version than the file that it is for",
	ReasonEmptyInPart:        "an empty value does not replace that of an earlier part",
	ReasonWrongType:          "containerd exits on this value",
}
