package rules

import (
	"ctrdlint/internal/boot"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
)

var criSetting = &lint.Rule{
	ID:       "cri-setting",
	Severity: lint.Error,
	Summary:  "CRI refuses a value",
	Explanation: "The daemon boots with a warning in its log, and Kubernetes finds no runtime. CRI checks its " +
		"durations, `io_type`, the privileged device keys, `bin_dir` against `bin_dirs`, the CNI directories and " +
		"`runtime_platforms`. An empty `image_pull_progress_timeout` passes, and fails every pull.",
	Avoid: `[plugins."io.containerd.grpc.v1.cri"]
stream_idle_timeout = "1d"`,
	Prefer: `[plugins."io.containerd.grpc.v1.cri"]
stream_idle_timeout = "24h"`,
	Releases: "all",
	Symptoms: []lint.Symptom{symptom.NoCRIService, symptom.RuntimeNotRunning},
	Run: func(pass *lint.Pass) {
		reportFailures(pass, boot.CRIValue)
		timeout := settingsOf(pass).Get(keys.Images, "image_pull_progress_timeout")
		if timeout.Data() == "" && usesCRI(pass) {
			finding := about(pass, timeout, "makes every pull fail", `write "0s" for no timeout, or delete the line`)
			finding.Pod = lint.PodEffect{Step: lint.PullImage, Reach: lint.AllPods, Stops: true}
			pass.Report(finding)
		}
	},
}
