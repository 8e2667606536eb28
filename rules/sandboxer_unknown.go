package rules

import (
	"slices"

	"ctrdlint/internal/profile"
	"ctrdlint/internal/suggest"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var sandboxerUnknown = &lint.Rule{
	ID:       "sandboxer-unknown",
	Severity: lint.Error,
	Summary:  "A runtime's sandboxer does not exist",
	Explanation: "The daemon boots, and the runtime's pods fail. A sandboxer is `podsandbox`, `shim` or a proxy " +
		"plugin of type `sandbox`.",
	Avoid:    "[plugins.\"io.containerd.cri.v1.runtime\".containerd.runtimes.runc]\nsandboxer = \"pod-sandbox\"",
	Prefer:   "[plugins.\"io.containerd.cri.v1.runtime\".containerd.runtimes.runc]\nsandboxer = \"podsandbox\"",
	Releases: "2.x",
	Symptoms: []lint.Symptom{symptom.NoSandboxer},
	Run: func(pass *lint.Pass) {
		if !usesCRI(pass) || !has(pass, profile.UsesSandboxers) {
			return
		}
		known := append([]string{"podsandbox", "shim"}, proxiesOf(pass, "sandbox")...)
		for _, runtime := range settingsOf(pass).Runtimes {
			if name := runtime.Sandboxer(); name != nil && !slices.Contains(known, name.Text()) {
				const problem = "is not a sandbox controller, so the pods of that runtime fail"
				finding := about(pass, name, problem, suggest.Choices(name.Text(), known))
				finding.Lacks = merge.Key{"proxy_plugins", name.Text()}
				reportPods(pass, atHandler, finding)
			}
		}
	},
}
