package rules

import (
	"path"
	"strings"

	"ctrdlint/internal/boot"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/suggest"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
)

var runtimeTypeUnknown = &lint.Rule{
	ID:       "runtime-type-unknown",
	Severity: lint.Error,
	Summary:  "A runtime_type names no shim that the node can have",
	Explanation: "containerd makes the name of the shim's binary from the last two parts of the type, and looks " +
		"for it only when a pod starts. The two v1 shims are gone from 2.0, and deprecated before. Other shims, " +
		"and absolute paths, are not judged.",
	Avoid: `[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v1"`,
	Prefer: `[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"`,
	Releases: "all",
	Symptoms: []lint.Symptom{symptom.BadRuntimeName, symptom.NoShim, symptom.DeprecatedKey},
	Run: func(pass *lint.Pass) {
		if !usesCRI(pass) {
			return
		}
		const help = `write "` + profile.RuncType + `"`
		for _, runtime := range settingsOf(pass).Runtimes {
			kind, text := runtime.Table.Get("runtime_type"), runtime.Type()
			isOld := text == boot.LinuxV1Type || text == "io.containerd.runc.v1"
			switch {
			case text == "" || runtime.IsRunc() || path.IsAbs(text) || runtime.Table.Get("runtime_path").Text() != "":
			case pass.Result.Windows:
			case isOld && has(pass, profile.ShipsOldShims):
				finding := about(pass, kind, "is deprecated, and gone from 2.0", help)
				finding.Severity = lint.Note
				reportPods(pass, atHandler, finding)
			case isOld:
				reportPods(pass, atHandler, about(pass, kind, "needs a shim that 2.x no longer ships, so its pods fail", help))
			case !strings.Contains(text, ".") || strings.ContainsAny(text, "/ "):
				reportPods(pass, atHandler, about(pass, kind, "is not the name of a shim, so its pods fail",
					help+", and name another binary in options.BinaryName"))
			case isNearRunc(text):
				finding := about(pass, kind, "looks like a typo for the runc shim", help)
				finding.Severity = lint.Warning
				reportPods(pass, atHandler, finding)
			}
		}
	},
}

// isNearRunc leaves out the real shims whose names are as near as a typo, such as crun and runsc.
func isNearRunc(kind string) bool {
	meant, _ := suggest.Closest(kind, []string{
		profile.RuncType, "io.containerd.runtime.v2.runc",
		"io.containerd.runtime.v2.linux", "io.containerd.runtime.v2.task",
	})
	parts := strings.Split(strings.ToLower(kind), ".")
	return meant != "" && (parts[len(parts)-2] == "runc" || parts[len(parts)-2] == "v2")
}
