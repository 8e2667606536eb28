package rules

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var corePlugin = &lint.Rule{
	ID:       "core-plugin",
	Severity: lint.Error,
	Summary:  "A plugin on which CRI rests is disabled or fails",
	Explanation: "The daemon boots, and CRI does not. CRI needs the metadata store, one content store, the differs in the diff service's " +
		"list, the task plugins and, from 2.1, the transfer service with a sound `unpack_config`.",
	Avoid:    "[plugins.\"io.containerd.metadata.v1.bolt\"]\ncontent_sharing_policy = \"private\"",
	Prefer:   "[plugins.\"io.containerd.metadata.v1.bolt\"]\ncontent_sharing_policy = \"isolated\"",
	Releases: "all",
	Run: func(pass *lint.Pass) {
		settings := settingsOf(pass)
		checkDisabledCore(pass)
		checkContentStore(pass)
		if policy := settings.Get(metadataPlugin, "content_sharing_policy"); isKnown(policy) && !slices.Contains([]string{"", "shared", "isolated"}, policy.Text()) {
			failPlugin(pass, metadataPlugin, about(pass, policy, "is no policy", `write "shared" or "isolated"`))
		}
		const diffService = "io.containerd.service.v1.diff-service"
		for name, span := range items(settings.Get(diffService, "default")) {
			if absent := absentDiffer(pass, name); absent.exists() {
				failPlugin(pass, diffService, lint.Finding{
					Message: fmt.Sprintf("the differ %q %s", name, absent.why), Span: cmp.Or(span, absent.cause), Subject: name, Help: absent.help,
				})
			}
		}
		for platform, span := range items(settings.Get(keys.Task, "platforms")) {
			if _, ok := parsePlatform(platform); !ok {
				failPlugin(pass, keys.Task, lint.Finding{Message: fmt.Sprintf("%q is no platform", platform), Span: span, Subject: platform, Help: platformHelp})
			}
		}
		if dir := settings.Get(keys.ShimManager, "socket_dir"); isKnown(dir) && dir.Text() != "" && !path.IsAbs(dir.Text()) {
			failPlugin(pass, keys.ShimManager, about(pass, dir, "is not an absolute path", "start it with /"))
		}
		checkUnpackConfig(pass, settings.Get(keys.Transfer))
	},
}

const platformHelp = `write it like "linux/amd64"`

func checkDisabledCore(pass *lint.Pass) {
	if !usesCRI(pass) || len(pass.Result.Config.Get("disabled_plugins").Strings()) == 0 {
		return
	}
	for _, plugin := range settingsOf(pass).Profile.PluginNames() {
		if span, disabled := pass.Result.Disabled(plugin); disabled && settingsOf(pass).Profile.CRINeeds(plugin) {
			failPlugin(pass, plugin, lint.Finding{
				Message: "it needs " + plugin + ", which is disabled", Span: span, Subject: plugin, Help: "take it off disabled_plugins",
			})
		}
	}
}

func checkContentStore(pass *lint.Pass) {
	const builtIn = "io.containerd.content.v1.content"
	span, disabled := pass.Result.Disabled(builtIn)
	proxies := proxiesOf(pass, "content")
	switch {
	case disabled && len(proxies) == 0:
		failPlugin(pass, metadataPlugin, lint.Finding{Message: "the only content store is disabled", Span: span, Help: "take it off disabled_plugins"})
	case has(pass, profile.RefusesSecondContentStore) && (len(proxies) > 1 || len(proxies) == 1 && !disabled):
		if proxy := pass.Result.Config.Get("proxy_plugins", proxies[0], "type"); isKnown(proxy) {
			failPlugin(pass, metadataPlugin, about(pass, proxy, "makes a second content store", fmt.Sprintf("add %q to disabled_plugins", builtIn)))
		}
	}
}

func checkUnpackConfig(pass *lint.Pass, transfer *merge.Value) {
	entries := transfer.Get("unpack_config")
	if entries == nil {
		return
	}
	if entries.Span().IsZero() {
		// The default entry matters to CRI only if the transfer service does.
		if absent := cmp.Or(absentSnapshotter(pass, "overlayfs"), absentDiffer(pass, "walking")); absent.exists() && usesCRI(pass) && loads(pass, keys.CRI) &&
			settingsOf(pass).Profile.CRINeeds(keys.Transfer) && settingsOf(pass).Snapshotter().Text() != "overlayfs" {
			failPlugin(pass, keys.Transfer, lint.Finding{
				Message: "with no unpack_config the transfer service needs overlayfs and the walking differ, and one " + absent.why,
				Span:    absent.cause, Help: "write an unpack_config for the snapshotter and differ in use",
			})
		}
		return
	}
	for _, entry := range entries.Members() {
		if finding, bad := checkUnpackEntry(pass, entry); bad {
			finding.Span = cmp.Or(finding.Span, entry.Span())
			failPlugin(pass, keys.Transfer, finding)
		}
	}
}

func checkUnpackEntry(pass *lint.Pass, entry *merge.Value) (lint.Finding, bool) {
	platform, snapshotter, differ := entry.Get("platform"), entry.Get("snapshotter"), entry.Get("differ")
	system, ok := parsePlatform(platform.Text())
	if !ok {
		return about(pass, platform, "is no platform", platformHelp), true
	}
	if entry.Get("optional").Bool() {
		return lint.Finding{}, false
	}
	if absent := absentSnapshotter(pass, snapshotter.Text()); absent.exists() {
		return about(pass, snapshotter, absent.why, absent.help), true
	}
	if absent := absentDiffer(pass, differ.Text()); differ.Text() != "" && absent.exists() {
		return about(pass, differ, absent.why, absent.help), true
	}
	if differ.Text() == "" && system != "linux" && system != "" && len(proxiesOf(pass, "diff")) == 0 {
		return about(pass, platform, "matches no differ", `name one, such as differ = "walking"`), true
	}
	return lint.Finding{}, false
}
