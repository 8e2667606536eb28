package rules

import (
	"ctrdlint/internal/boot"
	"ctrdlint/internal/remedy"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
)

var legacyRuntimeKey = &lint.Rule{
	ID:       "legacy-runtime-key",
	Severity: lint.Error,
	Summary:  "A key of the v1 runtime stops CRI",
	Explanation: "`containerd config default` prints `systemd_cgroup`, `no_pivot`, `runtime_engine` and " +
		"`runtime_root`, but they are only for `io.containerd.runtime.v1.linux`. With any other runtime CRI " +
		"refuses to start, as it does with two untrusted runtimes.",
	Avoid: `[plugins."io.containerd.grpc.v1.cri"]
systemd_cgroup = true`,
	Prefer: `[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = { SystemdCgroup = true }`,
	Releases: "1.x",
	Symptoms: []lint.Symptom{symptom.OldRuntimeKey, symptom.NoCRIService, symptom.RuntimeNotRunning},
	Fixes:    remedy.By(remedy.UseRuntimeOptions),
	Run:      reportsFailures(boot.LegacyRuntimeKey),
}
