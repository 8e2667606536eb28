package fix

import (
	"slices"
	"strconv"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/reason"
	"ctrdlint/internal/registry"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/internal/syntax/tomledit"
	"ctrdlint/merge"
)

// builtInHandler is the runtime that a node has unless its files take it away.
const builtInHandler = "runc"

// restoreRunc writes the built-in runtime down, which on 1.x any other runtime pushes out.
func restoreRunc(m *mender) bool {
	if _, exists := m.Runtime(builtInHandler); m.DefaultName == builtInHandler && !exists {
		m.setEffective(handlerKey(builtInHandler, "runtime_type"), profile.RuncType)
	}
	return m.did("declare the runc runtime too")
}

// supplyRuntimeType gives a runtime runc's type, if its name or options leave no doubt.
func supplyRuntimeType(m *mender) bool {
	runtime, found := m.Runtime(m.finding.Subject)
	if !found || runtime.Type() != "" {
		return false
	}
	options := runtime.Table.Get("options").Members()
	isForeign := func(option *merge.Value) bool { return m.Profile.RuncOptions.Member(option.Name()) == nil }
	if runtime.Name != builtInHandler && (len(options) == 0 || slices.ContainsFunc(options, isForeign)) {
		return m.decline("nothing in the table says which shim this runtime is for")
	}
	m.setEffective(handlerKey(runtime.Name, "runtime_type"), profile.RuncType)
	return m.did("set runtime_type to " + tomldoc.Format(profile.RuncType))
}

// followSystemdCgroup sets SystemdCgroup for a runtime that does not say, where another has it on.
func followSystemdCgroup(m *mender) bool {
	if m.summary, m.rewritesTree = "set SystemdCgroup for every runc runtime that does not say", true; m.treeIsRewritten {
		return true
	}
	for _, runtime := range m.Runtimes {
		if driver := runtime.SystemdCgroup(); runtime.IsRunc() && !driver.Bool() && (runtime.Name == m.DefaultName || !runtime.Table.Span().IsZero()) {
			if len(driver.Writes()) > 0 {
				return m.decline("both drivers are asked for; choose the kubelet's")
			}
			m.setEffective(handlerKey(runtime.Name, "options", "SystemdCgroup"), true)
		}
	}
	return m.did(m.summary)
}

// useRuntimeOptions turns the keys of the old v1 runtime into the runc options that do the same.
func useRuntimeOptions(m *mender) bool {
	options := map[string]string{"systemd_cgroup": "SystemdCgroup", "no_pivot": "NoPivotRoot", "runtime_engine": "BinaryName", "runtime_root": "Root"}
	summary := ""
	for _, write := range m.writes() {
		option := options[write.Moved.Last()]
		runtime, found := m.Runtime(cri.HandlerOf(write.Moved))
		if option == "" || !found || !runtime.IsRunc() || len(runtime.Table.Key()) < 5 {
			return false
		}
		key := handlerKey(runtime.Name, "options", option)
		switch present := m.Lookup(key); {
		case len(present.Writes()) == 0:
			m.rename(write, m.spell(write.Span.File, key))
		case tomldoc.Equal(present.Data(), write.Data):
			m.remove(write)
		default:
			return false
		}
		m.intent.losses[settingID(write.Moved)], summary = true, "set "+keys.Short(key)+" instead"
	}
	return m.did(summary)
}

// addRuntimesTable gives the snapshot keys the table without which migration drops them.
// On 1.x an empty one would take runc away, so runc is spelled out.
func addRuntimesTable(m *mender) bool {
	if writes := m.writes(); len(writes) > 0 && writes[0].Reason == reason.NoRuntimesTable {
		runtime, _ := m.Runtime(builtInHandler)
		m.set(writes[0].Span.File, writes[0].Key[:len(writes[0].Key)-1].Child("runtimes", builtInHandler, "runtime_type"), runtime.Type())
		for _, write := range writes {
			m.intent.gains[settingID(write.Moved)] = true
		}
	}
	return m.did("add the runtimes table that migration looks for")
}

// addUnpackEntries lets transfer pull unpack into a snapshotter. A written list replaces the
// default one, so its overlayfs entry is written too. The platform "linux" is the node's own.
func addUnpackEntries(m *mender) bool {
	list, names := m.Get(keys.Transfer, "unpack_config"), []any{m.Snapshotter().Text()}
	if writes := m.writes(); len(writes) > 0 && writes[0].Moved.Last() == "snapshotter" {
		names = []any{writes[0].Data}
	}
	if names[0] == "erofs" {
		return m.decline("an erofs entry needs a differ that suits the node")
	}
	home, written := list.Span().File, len(list.Members())
	if home == nil {
		home, written, names = m.homeOf(list.Key()), 0, append(names, "overlayfs")
	}
	for i, name := range names {
		entry := map[string]any{"platform": "linux", "snapshotter": name}
		for member := range entry {
			m.intent.gains[list.Key().Child(strconv.Itoa(written+i), member).String()] = true
		}
		m.edit(home, func(file *tomledit.File) { file.Append(list.Key(), entry) })
	}
	return m.did("add an unpack_config entry for " + tomldoc.Format(names[0]))
}

// normalizeSandboxImage writes the pause image under the name that containerd stores it by.
func normalizeSandboxImage(m *mender) bool {
	image := m.SandboxImage()
	parsed, err := registry.ParseImage(image.Text())
	if err != nil || parsed.Normal() == image.Text() {
		return false
	}
	m.setEffective(image.Key(), parsed.Normal())
	return m.did("write " + tomldoc.Format(parsed.Normal()))
}
