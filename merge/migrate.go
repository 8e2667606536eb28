package merge

import (
	"ctrdlint/internal/keys"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge/source"
)

// migrateFile takes one file to the newest version. Every plugin migration runs at every step.
func (s *simulation) migrateFile(version int, top, plugins *cell) {
	for ; version < s.profile.ConfigVersion; version++ {
		switch version {
		case 1:
			migrateNames(top, plugins)
		case 3:
			migrateServers(top, plugins)
		}
		s.migratePlugins(plugins, func(string) bool { return true })
	}
}

// migrateNames is the step from version 1 to 2.
func migrateNames(top, plugins *cell) {
	tables := plugins.members
	plugins.members, plugins.byName = nil, nil
	for _, table := range tables {
		name := keys.FullName(table.name)
		// containerd keeps either of two names for one plugin. The one whose loss would show is taken to lose.
		loser, winner := plugins.get(name), table
		if loser != nil && !loser.hasWrites() {
			loser, winner = winner, loser
		}
		loser.lose(pluginKey(name), loss{Shadowed, winner.span, ReasonShortAndFullName})
		plugins.put(winner.renamed(name))
	}
	for _, list := range []*cell{top.get("disabled_plugins"), top.get("required_plugins")} {
		if list != nil {
			names := []any{}
			for _, name := range list.texts() {
				names = append(names, keys.FullName(name))
			}
			list.data = names
		}
	}
}

// migratePlugins runs the migration of each plugin for which runs is true.
func (s *simulation) migratePlugins(plugins *cell, runs func(plugin string) bool) {
	for _, renamed := range keys.RenamedPlugins {
		if old := plugins.get(renamed.Old); old != nil && runs(renamed.New) {
			displace(plugins, pluginKey(), plugins.take(renamed.Old).renamed(renamed.New), ReasonOldNameWins)
		}
	}
	if runs(keys.ShimManager) {
		s.migrateTask(plugins)
	}
	if plugins.get(keys.CRI) == nil {
		return
	}
	if runs(keys.Images) {
		s.migrateImages(plugins)
	}
	if runs(keys.Runtime) {
		s.migrateRuntime(plugins)
	}
	if runs(keys.CRI) {
		s.migrateStreaming(plugins)
	}
}

// displace puts a migrated value into a table, in the place of whatever has its name.
func displace(table *cell, tableKey Key, migrated *cell, why ReasonCode) {
	table.get(migrated.name).lose(tableKey.Child(migrated.name), loss{LostInMigration, migrated.span, why})
	table.put(migrated)
}

// assertTable reports whether a value is a table. Migrations take that for granted, and panic otherwise.
func (s *simulation) assertTable(c *cell, key Key) bool {
	if c != nil && !c.isTable() {
		s.panicsOn(c, key, "a table")
	}
	return c.isTable()
}

func (s *simulation) panicsOn(c *cell, key Key, wanted string) {
	if c.isUntyped() {
		s.leaveOpen(c, key)
	} else if !c.isRejected() {
		s.fault(FaultType, c.span, "containerd panics while migrating, because %s must be %s, not %s",
			keys.Short(key), wanted, tomldoc.TypeName(c.value())).Key = key
		c.lose(key, loss{Rejected, c.span, ReasonWrongType})
	}
}

func (c *cell) isRejected() bool {
	for len(c.writes) == 0 && len(c.members) > 0 {
		c = c.members[0]
	}
	return len(c.writes) > 0 && c.writes[0].Fate == Rejected
}

// tableIn returns the member table that a migration fills, which it makes if there is none.
func tableIn(parent *cell, name string, span source.Span) *cell {
	if parent.get(name) == nil {
		parent.put(newTable(name, span))
	}
	return parent.get(name)
}

func (s *simulation) migrateTask(plugins *cell) {
	task := plugins.get(keys.Task)
	if !s.assertTable(task, pluginKey(keys.Task)) {
		return
	}
	manager := newTable(keys.ShimManager, task.span)
	schedCore := task.take("sched_core")
	if schedCore.value() == true || schedCore.isUntyped() {
		env := schedCore.renamed("env")
		if !schedCore.isUntyped() {
			_, env.data = keys.NewestForm(keys.SchedCore, true)
		}
		manager.put(env)
	} else {
		schedCore.lose(pluginKey(keys.Task, "sched_core"), loss{fate: LostInMigration, reason: ReasonDroppedKey})
	}
	displace(plugins, pluginKey(), manager, ReasonTaskWipesShim)
}
