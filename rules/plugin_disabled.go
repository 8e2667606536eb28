package rules

import (
	"fmt"

	"ctrdlint/internal/show"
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
			reportDead(pass, lint.Finding{
				Message: fmt.Sprintf("the plugin is disabled, so containerd ignores %s of it", show.Count(len(losses), "value")),
				Span:    textOf(first.Write), Subject: first.Scope.String(), Related: see(first.Cause, "disabled here"),
				Help: "delete the table, or enable the plugin",
			}, losses)
		}
	},
}
