package rules

import (
	"slices"

	"ctrdlint/internal/profile"
	"ctrdlint/lint"
)

var sandboxerUnknown = &lint.Rule{
	ID:          "sandboxer-unknown",
	Severity:    lint.Error,
	Summary:     "A runtime's sandboxer does not exist",
	Explanation: "The daemon boots, and the runtime's pods fail. A sandboxer is `podsandbox`, `shim` or a proxy plugin of type `sandbox`.",
	Avoid:       "[plugins.\"io.containerd.cri.v1.runtime\".containerd.runtimes.runc]\nsandboxer = \"pod-sandbox\"",
	Prefer:      "[plugins.\"io.containerd.cri.v1.runtime\".containerd.runtimes.runc]\nsandboxer = \"podsandbox\"",
	Releases:    "2.x",
	Run: func(pass *lint.Pass) {
		if !usesCRI(pass) || !has(pass, profile.UsesSandboxers) {
			return
		}
		known := append([]string{"podsandbox", "shim"}, proxiesOf(pass, "sandbox")...)
		for _, runtime := range settingsOf(pass).Runtimes {
			if name := runtime.Sandboxer(); isKnown(name) && !slices.Contains(known, name.Text()) {
				pass.Report(about(pass, name, "is no sandbox controller, so the pods of that runtime fail", choices(name.Text(), known)))
			}
		}
	},
}
