package rules

import (
	"slices"
	"strings"
	"time"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

// startup gathers the plugins that do not load, for the rules that run later: a daemon exits
// over a required plugin, and some faults are fatal only once CRI is up.
type startup struct {
	failed map[string]source.Span
	// core is set when a plugin fails on which CRI and most services rest.
	core source.Span
}

func startupOf(pass *lint.Pass) *startup {
	return lint.Shared(pass, func(*lint.Pass) *startup { return &startup{failed: map[string]source.Span{}} })
}

// criPart returns the plugin that does a part of CRI's work on this release.
func criPart(pass *lint.Pass, plugin string) string {
	if settingsOf(pass).Profile.HasPlugin(plugin) {
		return plugin
	}
	return keys.CRI
}

// failPlugin reports why a plugin does not load, and whether that costs the node CRI.
func failPlugin(pass *lint.Pass, plugin string, finding lint.Finding) {
	if finding.Span.IsZero() && len(pass.Result.Files) > 0 {
		finding.Span = pass.Result.Files[0].Source.Line(1)
	}
	state := startupOf(pass)
	state.failed[plugin] = finding.Span
	if settingsOf(pass).Profile.CRINeeds(plugin) {
		state.failed[keys.CRI] = finding.Span
		finding.Outcome, finding.Message = lint.NoCRI, "CRI does not start, because "+finding.Message
		if !slices.Contains([]string{keys.CRI, keys.Runtime, keys.Images, keys.GRPC}, plugin) {
			state.failed[keys.Images] = finding.Span
		}
		if plugin == metadataPlugin {
			state.core = finding.Span
		}
	} else {
		finding.Message = "the plugin " + plugin + " does not load, because " + finding.Message
	}
	pass.Report(finding)
}

const metadataPlugin = "io.containerd.metadata.v1.bolt"

// loads reports whether a plugin comes up, as far as the rules that ran before can tell.
func loads(pass *lint.Pass, plugin string) bool {
	_, disabled := pass.Result.Disabled(plugin)
	_, failed := startupOf(pass).failed[plugin]
	return !disabled && !failed
}

// exitsOnce reports a fault that ends the daemon as soon as a plugin has loaded.
func exitsOnce(pass *lint.Pass, plugin string, finding lint.Finding) {
	if loads(pass, plugin) {
		finding.Outcome = lint.Exits
	}
	finding.Message = "containerd exits, because " + finding.Message
	pass.Report(finding)
}

func exits(pass *lint.Pass, finding lint.Finding) { exitsOnce(pass, "", finding) }

// about starts a finding about a setting, whose message goes on after the setting's name and value.
func about(pass *lint.Pass, value *merge.Value, problem, help string) lint.Finding {
	return lint.Finding{
		Message: keys.Short(value.Key()) + " = " + spellSetting(pass, value) + " " + problem, Help: help,
		Span: value.Span(), Subject: keys.Newest(value.Key()).String(), Writes: value.Writes(),
	}
}

// isKnown reports whether a setting exists and holds no placeholder.
func isKnown(value *merge.Value) bool { return value != nil && !value.HasPlaceholder() }

func isDuration(text string) bool {
	_, err := time.ParseDuration(text)
	return err == nil
}

const durationHelp = `write a number and a unit, such as "30s"; the units are ns, us, ms, s, m and h`

// proxiesOf returns the names of the enabled proxy plugins of a type, such as "snapshot".
func proxiesOf(pass *lint.Pass, kind string) []string {
	var names []string
	release := settingsOf(pass).Profile
	for _, proxy := range pass.Result.Config.Get("proxy_plugins").Members() {
		full := release.ProxyType(kind)
		if _, disabled := pass.Result.Disabled(full + "." + proxy.Name()); !disabled &&
			(proxy.Get("type").HasPlaceholder() || full != "" && release.ProxyType(proxy.Get("type").Text()) == full) {
			names = append(names, proxy.Name())
		}
	}
	return names
}

// builtInOf returns the short names of the release's plugins of a type, such as "snapshotter.v1".
func builtInOf(pass *lint.Pass, kind string) []string {
	var names []string
	prefix := profile.PluginPrefix + kind + "."
	for _, plugin := range settingsOf(pass).Profile.PluginNames() {
		if name, found := strings.CutPrefix(plugin, prefix); found {
			names = append(names, name)
		}
	}
	return names
}
