package rules

import (
	"ctrdlint/internal/show"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var pluginDisabled = &lint.Rule{
	ID:          "plugin-disabled",
	Severity:    lint.Note,
	Summary:     "Values are set for a plugin that is disabled",
	Explanation: "containerd does not read the table of a disabled plugin, although the dump of 2.x prints it.",
	Avoid: `disabled_plugins = ["io.containerd.nri.v1.nri"]

[plugins."io.containerd.nri.v1.nri"]
plugin_path = "/srv/nri"`,
	Prefer:   `disabled_plugins = ["io.containerd.nri.v1.nri"]`,
	Releases: "all",
	Run: func(pass *lint.Pass) {
		for _, losses := range byCause(lossesByFate(pass, merge.PluginDisabled)) {
			first := losses[0]
			reportDead(pass, lint.Finding{
				Message: "the plugin is disabled, so containerd ignores " + show.Count(len(losses), "value") + " in its table",
				Span:    textOf(first.Write), Subject: first.Scope.String(), Related: see(first.Cause, "disabled here"),
				Help: "delete the table, or enable the plugin",
			}, losses)
		}
	},
}
