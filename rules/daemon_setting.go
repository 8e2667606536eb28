package rules

import (
	"ctrdlint/internal/boot"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var daemonSetting = &lint.Rule{
	ID:       "daemon-setting",
	Severity: lint.Error,
	Summary:  "A top-level value stops the daemon",
	Explanation: "`containerd config dump` passes, and the daemon exits: on an unknown log level or format, a " +
		"timeout that is not a valid duration, `root` equal to `state`, a file where a directory must be, or a " +
		"proxy plugin of an unknown type or with a built-in name.",
	Avoid: `[timeouts]
"io.containerd.timeout.shim.load" = "5"`,
	Prefer: `[timeouts]
"io.containerd.timeout.shim.load" = "5s"`,
	Releases:      "all",
	Symptoms:      []lint.Symptom{symptom.RuntimeNotRunning, symptom.NoSocket},
	RunsOnPartial: true,
	Run: func(pass *lint.Pass) {
		for fault := range faults(pass, merge.FaultProxy) {
			pass.Report(lint.Finding{
				Message: fault.Message, Span: fault.Span, Subject: fault.Key.String(), Outcome: lint.Exits,
				Help:     "give each proxy plugin a name of its own, a type and an address, all in one file",
				AnyValue: true,
			})
		}
		reportFailures(pass, boot.DaemonValue)
	},
}
