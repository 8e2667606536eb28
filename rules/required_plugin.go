package rules

import (
	"ctrdlint/internal/boot"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
)

var requiredPlugin = &lint.Rule{
	ID:       "required-plugin",
	Severity: lint.Error,
	Summary:  "A required plugin does not load",
	Explanation: "The daemon exits if a plugin in `required_plugins` is unknown, disabled, skipped or fails. " +
		"Requiring CRI is good practice: a broken node then fails loudly.",
	Avoid:    `required_plugins = ["io.containerd.snapshotter.v1.stargz"]`,
	Prefer:   `required_plugins = ["io.containerd.grpc.v1.cri"]`,
	Releases: "all",
	Symptoms: []lint.Symptom{
		symptom.RequiredPluginAbsent, symptom.RequiredPluginFails, symptom.RuntimeNotRunning, symptom.NoSocket,
	},
	Run: reportsFailures(boot.RequiredPlugin),
}
