package rules

import (
	"fmt"
	"slices"
	"strings"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/remedy"
	"ctrdlint/internal/suggest"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var pluginName = &lint.Rule{
	ID:       "plugin-name",
	Severity: lint.Error,
	Summary:  "A plugin's name stops the daemon, or disables nothing",
	Explanation: "From config version 2, a short name in `disabled_plugins` or `required_plugins` is fatal, and " +
		"on 1.x also as a table's name. Names in `disabled_plugins` match exactly and are not migrated to version " +
		"3, so a renamed plugin comes back. Disabling a plugin that the release lacks is fine.",
	Avoid: `version = 2
disabled_plugins = ["cri"]`,
	Prefer: `version = 2
disabled_plugins = ["io.containerd.grpc.v1.cri"]`,
	Releases: "all",
	Symptoms: []lint.Symptom{symptom.ShortPluginName, symptom.RuntimeNotRunning, symptom.NoSocket},
	Fixes:    remedy.By(remedy.SpellOutPlugin, remedy.UseFileNames, remedy.UseMeantKeys),
	Run: func(pass *lint.Pass) {
		refused := map[string]bool{}
		for fault := range faults(pass, merge.FaultPluginName) {
			name := strings.Trim(fault.Span.Text(), `"'`)
			finding := lint.Finding{
				Message: fault.Message, Outcome: lint.Exits, AnyValue: true,
				Span: fault.Span, Related: see(fault.Other, "the version that counts"),
			}
			if fault.Key[0] == "plugins" {
				name = fault.Key[1]
				for _, write := range pass.Result.Writes {
					if write.Fate == merge.Rejected && write.Scope.HasPrefix(fault.Key) {
						finding.Writes = append(finding.Writes, write)
					}
				}
			}
			finding.Subject, finding.Help, refused[name] = name, "write the plugin's full name, in quotes", true
			full := pluginMeant(pass, name)
			if full != "" {
				finding.Help = fmt.Sprintf("write %q", full)
			}
			if full == keys.CRI && fault.Key[0] == "disabled_plugins" {
				finding.Help = "delete the entry if Kubernetes runs on this node; to keep CRI off, " + finding.Help
			}
			pass.Report(finding)
		}
		for name, span := range cri.Items(pass.Result.Config.Get("disabled_plugins")) {
			meant := pluginMeant(pass, name)
			_, disabled := pass.Result.Disabled(meant)
			if meant != "" && !disabled && !refused[name] {
				if pass.Result.Version == 1 {
					meant = keys.ShortName(meant)
				}
				help := fmt.Sprintf("write %q", meant)
				if keys.FullName(meant) == keys.CRI {
					help = "delete the entry if Kubernetes runs on this node; to switch CRI off, " + help
				}
				pass.Report(lint.Finding{
					Severity: lint.Warning, Message: fmt.Sprintf("%q disables nothing, so %s is loaded", name, meant),
					Span: span, Subject: name, Help: help,
				})
			}
		}
	},
}

// pluginMeant returns the built-in plugin for which a name, right or wrong, clearly stands, or "".
func pluginMeant(pass *lint.Pass, name string) string {
	known := settingsOf(pass).Profile.PluginNames()
	for _, candidate := range []string{keys.FullName(name), keys.Newest(merge.Key{"plugins", name, "enable"})[1]} {
		if slices.Contains(known, candidate) && (candidate != keys.Runtime || name == candidate) {
			return candidate
		}
	}
	if name == "io.containerd.cri.v1" || keys.ShortName(name) == "cri" {
		return keys.CRI
	}
	for i := range known {
		known[i] = strings.TrimPrefix(known[i], profile.PluginPrefix)
	}
	// Snapshotters that this build lacks have names as near as a typo, such as zfs and xfs.
	meant, sure := suggest.Closest(strings.TrimPrefix(name, profile.PluginPrefix), known)
	if sure && !strings.HasPrefix(name, keys.SnapshotterPrefix) {
		return profile.PluginPrefix + meant
	}
	if name == "io.containerd.grpc.v1.nri" && slices.Contains(known, "nri.v1.nri") {
		return "io.containerd.nri.v1.nri"
	}
	return ""
}
