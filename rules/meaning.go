package rules

import (
	"fmt"
	"slices"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

// isSatisfied reports whether the node's value is what a dead line asks for. Nothing ever decoded that line,
// so it may be loose about its type.
func isSatisfied(wanted any, got *merge.Value) bool {
	list, isList := wanted.([]any)
	switch {
	case profile.Same(wanted, got.Data()):
		return true
	case got.Name() == "runtime_type":
		return wanted == "runc" && got.Text() == profile.RuncType
	case isList && len(list) > 0 && (len(got.Key()) == 1 || got.Name() == "env"):
		// In a list that adds up, it is enough that every item is there.
		return !slices.ContainsFunc(list, func(item any) bool {
			return !slices.Contains(got.Strings(), fmt.Sprint(item))
		})
	default:
		return isList && len(list) == 1 && profile.Same(list[0], got.Data())
	}
}

// holdsUnderOldName reports whether the node has what a write asks for under a key of another type, which the
// write's key has replaced in later releases.
func holdsUnderOldName(pass *lint.Pass, write *merge.Write) bool {
	return slices.ContainsFunc([]merge.Key{keys.BinDir, keys.SchedCore}, func(old merge.Key) bool {
		key, data := keys.NewestForm(old, settingsOf(pass).Lookup(old).Data())
		return slices.Equal(key, keys.Newest(write.Moved)) && profile.Same(data, write.Data)
	})
}

// holdsUnderNewName reports whether the node has what a removed key of the v1 runtime asks for, in the
// runtimes and their options.
func holdsUnderNewName(pass *lint.Pass, write *merge.Write) bool {
	settings, key := settingsOf(pass), keys.Newest(write.Moved)
	if key.Last() == "shim_debug" { // The v2 shims follow the daemon's own level.
		return slices.Contains([]string{"debug", "trace"}, settings.Lookup(merge.Key{"debug", "level"}).Text())
	}
	if len(key) < 3 || key[1] != keys.Runtime {
		return false
	}
	runtime, _ := settings.Runtime(cri.HandlerOf(key))
	option := map[string]string{
		"systemd_cgroup": "SystemdCgroup", "no_pivot": "NoPivotRoot",
		"runtime_engine": "BinaryName", "runtime_root": "Root",
	}[key.Last()]
	isOldTable := len(key) > 4 && keys.HandlerOfOldTable(key[3]) != ""
	if isOldTable && keys.HandlerOfOldTable(key[3]) == cri.UntrustedHandler {
		runtime, _ = settings.Runtime(cri.UntrustedHandler)
	}
	var got *merge.Value
	switch {
	case option != "":
		got = runtime.Table.Get("options", option)
	case isOldTable:
		got = runtime.Table.Get(key[4:]...)
	}
	return got != nil && isSatisfied(write.Data, got)
}
