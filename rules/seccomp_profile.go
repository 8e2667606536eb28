package rules

import (
	"slices"
	"strings"

	"ctrdlint/internal/keys"
	"ctrdlint/lint"
)

var seccompProfile = &lint.Rule{
	ID:       "seccomp-profile",
	Severity: lint.Error,
	Summary:  "unset_seccomp_profile names no profile",
	Explanation: "The value applies to each sandbox and container for which the CRI client names no profile, and " +
		"fails it. A current kubelet names one for each sandbox. The value must be `runtime/default`, " +
		"`docker/default`, `unconfined`, or `localhost/` and a path.",
	Avoid: `[plugins."io.containerd.grpc.v1.cri"]
unset_seccomp_profile = "default"`,
	Prefer: `[plugins."io.containerd.grpc.v1.cri"]
unset_seccomp_profile = "runtime/default"`,
	Releases:  "all",
	LinuxOnly: true,
	Run:       checkSeccompProfile,
}

func checkSeccompProfile(pass *lint.Pass) {
	value := settingsOf(pass).Get(keys.Runtime, "unset_seccomp_profile")
	valid := []string{"", "runtime/default", "docker/default", "unconfined"}
	if usesCRI(pass) && !slices.Contains(valid, value.Text()) && !strings.HasPrefix(value.Text(), "localhost/") {
		const problem = "is not a valid profile, so every sandbox and container that names none fails"
		reportPods(pass, atEverySandbox, about(pass, value, problem, `write "runtime/default" or "unconfined"`))
	}
}
