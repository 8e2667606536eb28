package merge

import (
	"cmp"
	"strings"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/merge/source"
)

// versions follows the `version` lines of the files loaded so far.
type versions struct {
	// merged is 0 until a file states a version that counts.
	merged int
	// span is the line that gave merged; first is the first file to state a version.
	span  source.Span
	first *File
}

// upgrade does what the release does with a file's version before merging it.
func (s *simulation) upgrade(file *File, version, top, plugins *cell) {
	if version != nil {
		stated, _ := version.data.(int64)
		file.Version, file.VersionSpan = int(stated), version.span
		version.takeEffect(Key{"version"})
	}
	if s.versions.first == nil && file.Version != 0 {
		s.versions.first = file
	}
	if first := s.versions.first; first != nil && file.Version > first.Version && s.has(profile.LimitsDropInVersion) {
		s.fault(FaultVersion, file.VersionSpan,
			"containerd exits, because version %d is higher than the version %d of %s",
			file.Version, first.Version, first.Source.Name).Other = first.VersionSpan
	}
	current, counts := cmp.Or(s.versions.merged, s.profile.ConfigVersion), file.Version != 0
	switch {
	case s.has(profile.MigratesEachFile) && file.Version < current:
		counts = false
		if s.canMigrate(file, current) {
			s.migrateFile(file.Version, top, plugins)
		}
	case s.has(profile.MigratesAfterMerging) && (file.Version == 0 || file.Version == 1):
		counts = file.Version == 1 && current < 1
		if s.canMigrate(file, current) {
			migrateNames(top, plugins)
		}
	}
	if counts {
		s.versions.merged, s.versions.span = file.Version, file.VersionSpan
	}
}

// canMigrate reports whether the release has every step from the file's version to the target.
func (s *simulation) canMigrate(file *File, target int) bool {
	switch {
	case file.Version < 0:
		s.negativeVersion(file.VersionSpan)
	case target > s.profile.ConfigVersion:
		s.fault(FaultVersion, s.versions.span, "containerd panics, because it cannot migrate %s to version %d",
			file.Source.Name, target)
	default:
		return true
	}
	return false
}

func (s *simulation) negativeVersion(span source.Span) {
	s.fault(FaultVersion, span, "containerd panics on a negative version")
}

func (s *simulation) settleVersion() {
	unstated := s.profile.ConfigVersion
	if s.has(profile.NamesPluginsByVersion) {
		unstated = 1
	}
	s.result.Version = cmp.Or(s.versions.merged, unstated)
	for _, fault := range s.result.Faults {
		if fault.Kind == FaultVersion && fault.Span == s.versions.span {
			return
		}
	}
	switch {
	case s.result.Version > s.profile.ConfigVersion && s.has(profile.RefusesNewerVersion):
		s.fault(FaultVersion, s.versions.span, "containerd exits, because it reads no config version above %d",
			s.profile.ConfigVersion)
		s.result.Partial = true
	case s.result.Version < 0 && s.has(profile.MigratesAfterMerging):
		s.negativeVersion(s.versions.span)
	}
}

// usesShortNames reports whether the daemon knows its plugins by their version 1 names.
func (s *simulation) usesShortNames() bool {
	return s.result.Version == 1 && s.has(profile.NamesPluginsByVersion)
}

// nameInFiles returns the name under which the daemon looks for a plugin.
func (s *simulation) nameInFiles(plugin string) string {
	if s.usesShortNames() {
		return keys.ShortName(plugin)
	}
	return plugin
}

func (s *simulation) checkNames() {
	if s.has(profile.NamesPluginsByVersion) && s.result.Version < 2 {
		return
	}
	for _, list := range []string{"disabled_plugins", "required_plugins"} {
		for name, span := range s.top.get(list).listed() {
			s.checkName(name, span, Key{list})
		}
	}
	if s.has(profile.NamesPluginsByVersion) {
		for _, table := range s.plugins.members {
			if !s.checkName(table.name, table.span, pluginKey(table.name)) {
				table.lose(pluginKey(table.name), loss{fate: Rejected, cause: table.span})
			}
		}
	}
}

func (s *simulation) checkName(name string, span source.Span, key Key) bool {
	if s.result.IsUnknown(name) {
		return true
	}
	dots := strings.Count(name, ".")
	if dots > 0 && (dots >= 3 || !s.has(profile.WantsFourPartNames)) &&
		(strings.HasPrefix(name, profile.PluginPrefix) || !s.has(profile.WantsNamePrefix)) {
		return true
	}
	fault := s.fault(FaultPluginName, span, "containerd exits, because %q is not a full plugin name, as config "+
		"version 2 and later need", name)
	fault.Key, fault.Other = key, s.versions.span
	return false
}
