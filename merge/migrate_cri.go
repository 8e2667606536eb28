package merge

import (
	"slices"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
)

// The step from version 2 to 3 splits the CRI table in three. Each of the three plugins
// copies its own share, so that a disabled one leaves its share behind.

func (s *simulation) migrateImages(plugins *cell) {
	old, key := plugins.get(keys.CRI), pluginKey(keys.Images)
	if !s.assertTable(old, pluginKey(keys.CRI)) {
		return
	}
	images := tableIn(plugins, keys.Images, old.span)
	if !s.assertTable(images, key) {
		return
	}
	s.assertTable(images.get("pinned_images"), key.Child("pinned_images"))
	if sandbox := old.get("sandbox_image"); sandbox != nil {
		if pinned := tableIn(images, "pinned_images", sandbox.span); pinned.isTable() {
			displace(pinned, key.Child("pinned_images"), sandbox.renamed("sandbox"), ReasonOldNameWins)
		}
	}
	for _, name := range keys.ImageKeys {
		if member := old.get(name); member != nil {
			displace(images, key, member, ReasonOldNameWins)
		}
	}
	if s.has(profile.MigratesEmptyConfigPath) && s.assertTable(images.get("registry"), key.Child("registry")) {
		if configPath := images.get("registry", "config_path"); configPath.value() == "" {
			configPath.data = profile.DefaultCertsPath
		}
	}
	if containerd := old.get("containerd"); s.assertTable(containerd, pluginKey(keys.CRI, "containerd")) {
		s.migrateSnapshotKeys(containerd, images)
	}
}

func (s *simulation) migrateSnapshotKeys(containerd, images *cell) {
	runtimes := containerd.get("runtimes")
	for _, runtime := range s.assertRuntimes(runtimes, pluginKey(keys.CRI, "containerd", "runtimes")) {
		s.migrateRuntimeSnapshotter(runtime, images)
	}
	for _, name := range keys.SnapshotKeys {
		if member := containerd.get(name); runtimes == nil {
			member.lose(pluginKey(keys.CRI, "containerd", name),
				loss{LostInMigration, containerd.span, ReasonNoRuntimesTable})
		} else if member != nil {
			displace(images, pluginKey(keys.Images), member, ReasonOldNameWins)
		}
	}
}

// migrateRuntimeSnapshotter tells the images plugin of a runtime's own snapshotter. The runtime keeps its key too.
func (s *simulation) migrateRuntimeSnapshotter(runtime, images *cell) {
	snapshotter := runtime.get("snapshotter")
	if snapshotter == nil || snapshotter.data == "" || !s.has(profile.MigratesRuntimeSnapshotter) {
		return
	}
	key := pluginKey(keys.Images, "runtime_platforms")
	platforms := tableIn(images, "runtime_platforms", snapshotter.span)
	if !s.assertTable(platforms, key) {
		return
	}
	entry := newTable(runtime.name, snapshotter.span)
	entry.put(&cell{name: "platform", data: "linux/amd64", span: snapshotter.span, derived: true})
	copied := derive("snapshotter", snapshotter.value(), snapshotter)
	if snapshotter.isTable() && len(snapshotter.members) == 0 { // Some decoders take that for no value.
		copied.kind = tableValue
	}
	entry.put(copied)
	displace(platforms, key, entry, ReasonOldNameWins)
}

// assertRuntimes returns the runtimes that are tables.
func (s *simulation) assertRuntimes(runtimes *cell, key Key) []*cell {
	if !s.assertTable(runtimes, key) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(runtimes.members), func(runtime *cell) bool {
		return !runtime.isTable() && !s.assertTable(runtime, key.Child(runtime.name))
	})
}

func (s *simulation) migrateRuntime(plugins *cell) {
	old, key := plugins.get(keys.CRI), pluginKey(keys.Runtime)
	if s.has(profile.CopiesWholeCRITable) {
		if s.assertTable(old, pluginKey(keys.CRI)) {
			displace(plugins, pluginKey(), old.renamed(keys.Runtime), ReasonOldNameWins)
			s.assertTable(old.get("containerd"), key.Child("containerd"))
			s.migrateSandboxMode(old.get("containerd", "runtimes"))
		}
		return
	}
	if !old.isTable() {
		return
	}
	runtime := tableToFill(plugins, pluginKey(), keys.Runtime, old)
	for _, member := range old.members {
		switch name := member.name; {
		case name == "sandbox_image" || slices.Contains(keys.ImageKeys, name) || slices.Contains(keys.StreamKeys, name):
		case member.isUntyped() && (name == "containerd" || name == "cni"):
			s.leaveOpen(member, key.Child(name))
		case name == "containerd" && member.isTable():
			s.migrateContainerd(tableToFill(runtime, key, name, member), member)
		case name == "cni" && member.isTable() && s.has(profile.MigratesBinDir):
			s.migrateCNI(tableToFill(runtime, key, name, member), member)
		case name == "containerd", name == "cni" && s.has(profile.MigratesBinDir),
			name == "enable_cdi" && s.has(profile.DropsEnableCDI):
			member.lose(pluginKey(keys.CRI, name), loss{fate: LostInMigration, reason: ReasonDroppedKey})
		default:
			fillGap(runtime, key, member)
		}
	}
}

// tableToFill returns the new table whose absent keys an old one fills. Anything else under that name is dropped.
func tableToFill(parent *cell, parentKey Key, name string, old *cell) *cell {
	if !parent.get(name).isTable() {
		displace(parent, parentKey, newTable(name, old.span), ReasonOldNameWins)
	}
	table := parent.get(name)
	table.writes = append(table.writes, old.writes...)
	return table
}

// fillGap puts a migrated value into a table, unless the name is taken.
func fillGap(table *cell, tableKey Key, migrated *cell) {
	if taken := table.get(migrated.name); taken != nil {
		migrated.lose(tableKey.Child(migrated.name), loss{LostInMigration, taken.span, ReasonNewNameWins})
	} else {
		table.put(migrated)
	}
}

func (s *simulation) migrateContainerd(containerd, old *cell) {
	for _, member := range old.members {
		if !slices.Contains(keys.SnapshotKeys, member.name) {
			fillGap(containerd, pluginKey(keys.Runtime, "containerd"), member)
		}
	}
	s.migrateSandboxMode(containerd.get("runtimes"))
}

func (s *simulation) migrateSandboxMode(runtimes *cell) {
	for _, runtime := range s.assertRuntimes(runtimes, pluginKey(keys.Runtime, "containerd", "runtimes")) {
		if runtime.get("sandbox_mode") != nil && runtime.get("sandboxer") == nil {
			runtime.put(runtime.take("sandbox_mode").renamed("sandboxer"))
		}
	}
}

func (s *simulation) migrateCNI(cni, old *cell) {
	key := pluginKey(keys.Runtime, "cni")
	for _, member := range old.members {
		if member.name != "bin_dir" {
			fillGap(cni, key, member)
		}
	}
	binDir := old.get("bin_dir")
	if text, ok := binDir.value().(string); ok {
		binDirs := binDir.renamed("bin_dirs")
		binDirs.data = []any{text}
		displace(cni, key, binDirs, ReasonOldNameWins)
	} else if binDir != nil {
		s.panicsOn(binDir, pluginKey(keys.CRI, "cni", "bin_dir"), "a string")
	}
}

func (s *simulation) migrateStreaming(plugins *cell) {
	old := plugins.get(keys.CRI)
	if !old.isTable() {
		return
	}
	kept := newTable(keys.CRI, old.span)
	for _, name := range keys.StreamKeys {
		if member := old.get(name); name != "disable_tcp_service" && s.has(profile.DropsStreamKeys) {
			member.lose(pluginKey(keys.CRI, name), loss{fate: LostInMigration, reason: ReasonDroppedKey})
		} else if member != nil {
			kept.put(member)
		}
	}
	plugins.put(kept)
}
