package rules

import (
	"fmt"

	"ctrdlint/lint"
	"ctrdlint/merge"
)

var pluginDisabled = &lint.Rule{
	ID:          "plugin-disabled",
	Severity:    lint.Note,
	Summary:     "Settings are written for a plugin that is disabled",
	Explanation: "containerd does not read the table of a disabled plugin, although the dump of 2.x prints it.",
	Avoid:       "disabled_plugins = [\"io.containerd.nri.v1.nri\"]\n\n[plugins.\"io.containerd.nri.v1.nri\"]\nplugin_path = \"/srv/nri\"",
	Prefer:      "disabled_plugins = [\"io.containerd.nri.v1.nri\"]",
	Releases:    "all",
	Run: func(pass *lint.Pass) {
		for _, losses := range byCause(lossesByFate(pass, merge.PluginDisabled)) {
			first := losses[0]
			finding := lint.Finding{
				Message: fmt.Sprintf("the plugin is disabled, so containerd ignores %s of it", countOf(len(losses), "setting")),
				Span:    textOf(first.Write), Subject: first.Scope.String(), Related: see(first.Cause, "disabled here"),
				Help: "delete the settings, or enable the plugin",
			}
			for _, lost := range losses {
				finding.Writes = append(finding.Writes, lost.Write)
			}
			pass.Report(finding)
		}
	},
}
