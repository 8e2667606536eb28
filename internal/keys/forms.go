package keys

import (
	"slices"
	"strings"

	"ctrdlint/internal/syntax/tomldoc"
)

// The keys that change their type along with their name.
var (
	BinDir    = tomldoc.Key{"plugins", Runtime, "cni", "bin_dir"}
	BinDirs   = tomldoc.Key{"plugins", Runtime, "cni", "bin_dirs"}
	SchedCore = tomldoc.Key{"plugins", Task, "sched_core"}
	ShimEnv   = tomldoc.Key{"plugins", ShimManager, "env"}
)

// NewestForm returns a key's name and value in the newest config version. Unlike Newest, it also
// converts the keys that change their type.
func NewestForm(key tomldoc.Key, data any) (tomldoc.Key, any) {
	key = Newest(key)
	switch {
	case slices.Equal(key, BinDir):
		return BinDirs, []any{data}
	case slices.Equal(key, SchedCore) && data == true:
		return ShimEnv, []any{"SCHED_CORE=1"}
	case slices.Equal(key, SchedCore):
		return ShimEnv, []any{}
	default:
		return key, data
	}
}

// OldRuntimeTables are the tables beside `runtimes` that containerd 1.x turns into handlers.
var OldRuntimeTables = []struct{ Table, Handler string }{
	{"untrusted_workload_runtime", "untrusted"},
	{"default_runtime", "default"},
}

// HandlerOfOldTable returns the handler that one of OldRuntimeTables becomes, or "" for any other name.
func HandlerOfOldTable(name string) string {
	for _, old := range OldRuntimeTables {
		if old.Table == name {
			return old.Handler
		}
	}
	return ""
}

// VersionOfPlugin returns the config version that brought a plugin's name, or 0 for a name that is not
// containerd's. More of a dotted key may follow the name.
func VersionOfPlugin(name string) int {
	short, _, _ := strings.Cut(name, ".")
	switch {
	case strings.HasPrefix(name, "io.containerd.server.v1."):
		return 4
	case strings.HasPrefix(name, "io.containerd.cri.v1."):
		return 3
	case strings.HasPrefix(name, "io.containerd."):
		return 2
	case slices.Contains([]string{"cri", "linux", "cgroups", "devmapper"}, short):
		return 1
	default:
		return 0
	}
}
