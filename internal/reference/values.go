package reference

import (
	"slices"
	"strings"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/merge/release"
)

// Values returns the values to offer for the key, or for its items, on a release, and whether no others work.
func (e *Entry) Values(rel release.Release) (values []any, only bool) {
	known := profile.Of(rel)
	names, only := slices.Concat(e.facts.OneOf, e.facts.SuchAs), len(e.facts.OneOf) > 0
	switch e.facts.From {
	case "versions":
		for version := range known.ConfigVersion {
			values = append(values, int64(version+1))
		}
		return values, true
	case "plugins":
		names = slices.Sorted(slices.Values(known.PluginNames()))
	case "snapshotters":
		names = pluginsOfType(known, keys.SnapshotterPrefix)
	case "differs":
		names = pluginsOfType(known, profile.PluginPrefix+"differ.v1.")
	case "proxy types":
		names = known.ProxyTypes()
	case "deprecations":
		names = warningsOf(rel)
	case "capabilities":
		names, only = []string{"pull", "resolve", "push"}, true
		if profile.HasReferrers.Has(rel) {
			names = append(names, "referrers")
		}
	}
	for _, name := range names {
		values = append(values, name)
	}
	return values, only
}

func pluginsOfType(known *profile.Profile, prefix string) []string {
	var names []string
	for _, plugin := range known.PluginNames() {
		if name, isOfType := strings.CutPrefix(plugin, prefix); isOfType {
			names = append(names, name)
		}
	}
	return slices.Sorted(slices.Values(names))
}

// warningsOf returns the ids of the warnings that a release gives about keys.
func warningsOf(rel release.Release) []string {
	var ids []string
	for _, each := range profile.Deprecations {
		if each.ID != "" && each.Deprecated.Has(rel) {
			ids = append(ids, "io.containerd.deprecation/"+each.ID)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(ids)))
}
