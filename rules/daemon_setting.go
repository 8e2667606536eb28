package rules

import (
	"slices"
	"strings"

	"ctrdlint/lint"
	"ctrdlint/merge"
)

var daemonSetting = &lint.Rule{
	ID:       "daemon-setting",
	Severity: lint.Error,
	Summary:  "A top-level setting stops the daemon",
	Explanation: "`containerd config dump` passes, and the daemon exits: on an unknown log level or format, a timeout that is no duration, " +
		"`root` equal to `state`, a file where a directory must be, or a proxy plugin of an unknown type or with a built-in name.",
	Avoid:         "[timeouts]\n\"io.containerd.timeout.shim.load\" = \"5\"",
	Prefer:        "[timeouts]\n\"io.containerd.timeout.shim.load\" = \"5s\"",
	Releases:      "all",
	RunsOnPartial: true,
	Run: func(pass *lint.Pass) {
		for fault := range faults(pass, merge.FaultProxy) {
			pass.Report(lint.Finding{
				Message: fault.Message, Span: fault.Span, Subject: fault.Key.String(), Outcome: lint.Exits,
				Help: "give each proxy plugin a name of its own, a type and an address, all in one file",
			})
		}
		config := pass.Result.Config
		levels := []string{"trace", "debug", "info", "warn", "warning", "error", "fatal", "panic"}
		if level := config.Get("debug", "level"); isKnown(level) && level.Text() != "" && !slices.Contains(levels, strings.ToLower(level.Text())) {
			exits(pass, about(pass, level, "is no log level", choices(level.Text(), levels)))
		}
		if format := config.Get("debug", "format"); isKnown(format) && !slices.Contains([]string{"", "text", "json"}, format.Text()) {
			exits(pass, about(pass, format, "is no log format", `write "text" or "json"`))
		}
		for _, timeout := range config.Get("timeouts").Members() {
			if isKnown(timeout) && !isDuration(timeout.Text()) {
				exits(pass, about(pass, timeout, "is no duration", durationHelp))
			}
		}
		if root, state := config.Get("root"), config.Get("state"); root.Text() == state.Text() {
			finding := about(pass, state, "is also the root directory", "keep state on a file system that a reboot clears, and root elsewhere")
			finding.Span, finding.Related = placeOf(state, root), see(root.Span(), "root")
			exits(pass, finding)
		}
		for _, name := range []string{"root", "state", "temp"} {
			if dir := config.Get(name); blocksDir(pass, dir, dir.Text()) {
				exits(pass, about(pass, dir, "cannot be made: a file is in the way", "name a directory"))
			}
		}
	},
}
