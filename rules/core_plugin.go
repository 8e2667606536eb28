package rules

import (
	"ctrdlint/internal/boot"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
)

var corePlugin = &lint.Rule{
	ID:       "core-plugin",
	Severity: lint.Error,
	Summary:  "A plugin on which CRI depends is disabled or fails",
	Explanation: "The daemon boots, and CRI does not. CRI needs the metadata store, one content store, the " +
		"differs in the diff service's list, the task plugins and, from 2.1, the transfer service with a valid " +
		"`unpack_config`. An entry that names no differ works only on a machine of its own architecture, " +
		"so one for a platform other than amd64 is a warning with `--complete`. On 1.7 a content proxy needs an absolute address.",
	Avoid: `[plugins."io.containerd.metadata.v1.bolt"]
content_sharing_policy = "private"`,
	Prefer: `[plugins."io.containerd.metadata.v1.bolt"]
content_sharing_policy = "isolated"`,
	Releases: "all",
	Symptoms: []lint.Symptom{symptom.NoCRIService, symptom.RuntimeNotRunning},
	Run:      reportsFailures(boot.CorePlugin),
}
