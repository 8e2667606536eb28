package rules

import (
	"ctrdlint/internal/boot"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
)

var statsPeriod = &lint.Rule{
	ID:       "stats-period",
	Severity: lint.Error,
	Summary:  "A stats_collect_period of zero crashes the daemon",
	Explanation: "Zero does not switch collection off: the daemon panics. The key is an integer in the images " +
		"plugin, and from 2.3 a duration in the runtime plugin.",
	Avoid: `[plugins."io.containerd.grpc.v1.cri"]
stats_collect_period = 0`,
	Prefer: `[plugins."io.containerd.grpc.v1.cri"]
stats_collect_period = 60`,
	Releases: "all",
	Symptoms: []lint.Symptom{symptom.RuntimeNotRunning, symptom.NoSocket},
	Run:      reportsFailures(boot.StatsPeriod),
}
