package rules

import (
	"fmt"
	"slices"
	"strings"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

var requiredPlugin = &lint.Rule{
	ID:       "required-plugin",
	Severity: lint.Error,
	Summary:  "A required plugin does not load",
	Explanation: "The daemon exits if a plugin in `required_plugins` is unknown, disabled, skipped or fails. " +
		"Requiring CRI is good practice: a broken node then fails loudly.",
	Avoid:    "required_plugins = [\"io.containerd.snapshotter.v1.stargz\"]",
	Prefer:   "required_plugins = [\"io.containerd.grpc.v1.cri\"]",
	Releases: "all",
	Run: func(pass *lint.Pass) {
		refused := map[source.Span]bool{}
		for fault := range faults(pass, merge.FaultPluginName) {
			refused[fault.Span] = true
		}
		for name, span := range items(pass.Result.Config.Get("required_plugins")) {
			plugin := name
			if pass.Result.Version == 1 && !strings.Contains(name, ".") {
				plugin = pluginOfShortName(pass, name)
			} else if pass.Result.Version == 1 {
				plugin = ""
			}
			if absent := whyNotLoaded(pass, plugin); absent.exists() && !refused[span] {
				exits(pass, lint.Finding{
					Message: fmt.Sprintf("the required plugin %q %s", name, absent.why), Span: span, Subject: name,
					Related: see(absent.cause, "the cause"), Help: absent.help,
				})
			}
		}
	},
}

func pluginOfShortName(pass *lint.Pass, name string) string {
	if proxy := pass.Result.Config.Get("proxy_plugins", name); proxy != nil {
		return settingsOf(pass).Profile.ProxyType(proxy.Get("type").Text()) + "." + name
	}
	for _, plugin := range settingsOf(pass).Profile.PluginNames() {
		if keys.ShortName(plugin) == name {
			return plugin
		}
	}
	return ""
}

func whyNotLoaded(pass *lint.Pass, plugin string) absence {
	const help = "mend the cause, or take it off required_plugins"
	settings, state := settingsOf(pass), startupOf(pass)
	if span, disabled := pass.Result.Disabled(plugin); disabled {
		return absence{"is disabled", help, span}
	}
	if span, failed := state.failed[plugin]; failed && settings.Profile.HasPlugin(plugin) {
		return absence{"does not load", help, span}
	}
	if name, found := strings.CutPrefix(plugin, keys.SnapshotterPrefix); found {
		return absentSnapshotter(pass, name)
	}
	if name, found := strings.CutPrefix(plugin, profile.PluginPrefix+"differ.v1."); found {
		return absentDiffer(pass, name)
	}
	isProxy := slices.ContainsFunc(pass.Result.Config.Get("proxy_plugins").Members(), func(proxy *merge.Value) bool {
		return settings.Profile.ProxyType(proxy.Get("type").Text())+"."+proxy.Name() == plugin
	})
	switch {
	case isProxy:
	case !settings.Profile.HasPlugin(plugin):
		return absence{why: "does not exist", help: "use the plugin's name for this release and config version"}
	case !state.core.IsZero() && (strings.Contains(plugin, ".service.") || strings.Contains(plugin, ".grpc.") || plugin == keys.Task):
		return absence{"rests on the metadata store, which does not load", help, state.core}
	case slices.Contains([]string{keys.Debug, keys.Metrics, keys.GRPCTCP}, plugin) && settings.Get(plugin, "address").Text() == "":
		return absence{why: "is skipped, because it has no address", help: help}
	case strings.Contains(plugin, "tracing") && pass.Target.Complete && settings.Get("io.containerd.tracing.processor.v1.otlp", "endpoint").Text() == "":
		return absence{why: "is skipped, unless the daemon's environment names a tracing endpoint", help: help}
	}
	return absence{}
}
