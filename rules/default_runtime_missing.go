package rules

import (
	"ctrdlint/internal/boot"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/remedy"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
)

var defaultRuntimeMissing = &lint.Rule{
	ID:       "default-runtime-missing",
	Severity: lint.Error,
	Summary:  "default_runtime_name names no runtime",
	Explanation: "CRI does not start. On 1.x a written `runtimes` table replaces the built-in one, so declaring " +
		"any other runtime removes `runc`, which is still the default.",
	Avoid: `[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.kata]
runtime_type = "io.containerd.kata.v2"`,
	Prefer: `[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.kata]
runtime_type = "io.containerd.kata.v2"

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"`,
	Releases: "all",
	Symptoms: []lint.Symptom{symptom.NoDefaultRuntime, symptom.NoCRIService, symptom.RuntimeNotRunning},
	Run: func(pass *lint.Pass) {
		for _, failure := range pass.Start.FailuresOf(boot.DefaultRuntime) {
			finding := findingOf(pass, failure)
			finding.Follows = lostToHandler(pass, settingsOf(pass).DefaultName)
			if name := settingsOf(pass).DefaultName; name == "runc" {
				finding.Fixes = remedy.Set(handlerKey(name).Child("runtime_type"), profile.RuncType)
			}
			pass.Report(finding)
		}
	},
}
