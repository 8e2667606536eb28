package merge

import (
	"maps"
	"slices"
	"strings"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge/source"
)

func (s *simulation) seedPlugins() {
	if !s.has(profile.SeedsGRPCTable) {
		return
	}
	table := tableIn(s.plugins, keys.GRPC, source.Span{})
	for _, field := range s.profile.Plugins.Member(keys.GRPC).Members {
		if !tomldoc.IsZero(field.Default) {
			table.put(&cell{name: field.Name, data: field.Default})
		}
	}
}

func (s *simulation) findDisabled() {
	s.result.disabled = map[string]source.Span{}
	maps.Insert(s.result.disabled, s.top.get("disabled_plugins").listed())
	if byShortName := s.result.disabled; s.usesShortNames() {
		s.result.disabled = map[string]source.Span{}
		for _, plugin := range slices.Concat(s.profile.PluginNames(), s.proxyNames()) {
			if span, listed := byShortName[keys.ShortName(plugin)]; listed {
				s.result.disabled[plugin] = span
			}
		}
	}
}

func (s *simulation) isEnabled(plugin string) bool {
	_, disabled := s.result.disabled[plugin]
	return !disabled
}

// decodePlugins returns the decoded tables of the enabled plugins, under their full names.
func (s *simulation) decodePlugins() *cell {
	decoded, read := emptyCopy(s.plugins, "plugins"), map[*cell]bool{}
	for _, field := range s.profile.Plugins.Members {
		table := s.plugins.get(s.nameInFiles(field.Name))
		if table == nil || !s.isEnabled(field.Name) {
			continue
		}
		read[table] = true
		if s.has(profile.ReadsArrayAsHeader) {
			table = asHeader(table)
		}
		known := (&decoder{simulation: s}).conform(field, table, pluginKey(field.Name))
		if known != nil {
			decoded.put(known.renamed(field.Name))
		}
	}
	s.plugins.members, s.plugins.byName = slices.DeleteFunc(s.plugins.members, func(table *cell) bool {
		if read[table] {
			s.settleReplaced(table)
		}
		return read[table]
	}), nil
	return decoded
}

// settleReplaced blames the last table of a plugin for all that earlier tables had and it lacks.
func (s *simulation) settleReplaced(last *cell) {
	if earlier := s.replaced.get(last.name); earlier != nil {
		key := pluginKey(keys.FullName(last.name))
		markOverridden(earlier, last, key)
		earlier.lose(key, loss{fate: PluginReplaced, cause: last.span})
	}
}

// whyUnread says why the daemon decodes no table of this name.
func (s *simulation) whyUnread(table *cell) loss {
	plugin := table.name
	if s.usesShortNames() {
		if s.profile.HasPlugin(plugin) {
			return loss{UnknownPlugin, s.versions.span, ReasonFullNameInVersion1}
		}
		plugin = keys.FullName(plugin)
	}
	switch span, disabled := s.result.disabled[plugin]; {
	case disabled:
		return loss{fate: PluginDisabled, cause: span}
	case s.profile.HasPlugin(plugin):
		return loss{UnknownPlugin, table.span, ReasonNoSettings}
	default:
		return loss{UnknownPlugin, table.span, ReasonNoSuchPlugin}
	}
}

func (s *simulation) proxyNames() []string {
	var names []string
	for _, proxy := range s.top.get("proxy_plugins").all() {
		written, _ := proxy.get("type").value().(string)
		names = append(names, s.profile.ProxyType(written)+"."+proxy.name)
	}
	return names
}

// checkProxies finds the proxy plugins that make the plugin registry panic.
func (s *simulation) checkProxies() {
	for _, proxy := range s.top.get("proxy_plugins").all() {
		key, span := Key{"proxy_plugins", proxy.name}, proxy.span
		written, _ := proxy.get("type").value().(string)
		if written != "" {
			span = proxy.get("type").span
		}
		switch full := s.profile.ProxyType(written); {
		case s.result.IsUnknown(written):
		case written == "" && s.mayHoldMore(key):
		case written == "":
			const message = "containerd panics, because the proxy plugin %q has no type"
			s.fault(FaultProxy, span, message, proxy.name).Key = key
		case full == "":
			s.fault(FaultProxy, span, "containerd panics, because %q is not a type of proxy plugin; it knows %s",
				written, strings.Join(s.profile.ProxyTypes(), ", ")).Key = key
		case proxy.name == "" || s.profile.HasPlugin(full+"."+proxy.name):
			s.fault(FaultProxy, proxy.span, "containerd panics, because a proxy plugin cannot take the name %q of a "+
				"built-in %s plugin",
				proxy.name, written).Key = key
		}
	}
}

// settleWrites gives a fate to every write that has none yet, and gathers them all.
func (s *simulation) settleWrites() {
	for _, table := range s.plugins.members {
		how := s.whyUnread(table)
		table.lose(pluginKey(table.name), how)
		s.replaced.get(table.name).lose(pluginKey(table.name), how)
	}
	for _, file := range s.result.Files {
		for _, write := range file.Writes {
			s.settle(write, file)
			s.reconsider(write, file)
		}
		s.result.Writes = append(s.result.Writes, file.Writes...)
	}
}

func (s *simulation) settle(write *Write, file *File) {
	switch {
	case write.Fate == "":
		// A migration left it behind: the share of a disabled plugin, or a zero that stands for "not set".
		key := keys.In(s.profile.ConfigVersion, write.Moved)
		write.Moved, write.Scope, write.Fate = key, key, ZeroIgnored
		if len(key) > 1 && key[0] == "plugins" && !s.isEnabled(key[1]) {
			write.Scope, write.Fate, write.Cause = key[:2], PluginDisabled, s.result.disabled[key[1]]
		}
	case (write.Fate == UnknownKey || write.Fate == UnknownPlugin) && s.isOldName(write.Moved):
		write.meet(loss{LostInMigration, file.VersionSpan, ReasonNotMigrated})
		if s.has(profile.MigratesAfterMerging) && strings.Contains(write.Moved[1], ".") {
			write.Cause = s.versions.span
		}
	}
}

// isOldName reports whether a migration would have made a known key of this one, had it run.
func (s *simulation) isOldName(key Key) bool {
	if s.has(profile.NamesPluginsByVersion) || len(key) < 2 || key[0] != "plugins" {
		return false
	}
	if slices.Equal(keys.Newest(key), key) {
		return slices.Equal(key, pluginKey(keys.Task, "sched_core"))
	}
	migrated := keys.In(s.profile.ConfigVersion, key)
	return !slices.Equal(migrated, key) && (s.profile.Root.At(migrated) != nil || migrated.Last() == "bin_dir")
}
