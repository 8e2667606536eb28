package rules

import (
	"path"
	"strings"

	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var binaryMissing = &lint.Rule{
	ID:       "binary-missing",
	Severity: lint.Error,
	Summary:  "A runtime names a program that the node lacks",
	Explanation: "The daemon boots, and the runtime's pods fail. Only absolute paths in `runtime_path`, " +
		"`runtime_type` and `BinaryName` are judged, and only with `--complete`. A relative `runtime_path` never " +
		"works.",
	Avoid: `[plugins."io.containerd.cri.v1.runtime".containerd.runtimes.crun]
runtime_type = "io.containerd.runc.v2"
options = { BinaryName = "/usr/local/bin/crun" }`,
	Prefer: `[plugins."io.containerd.cri.v1.runtime".containerd.runtimes.crun]
runtime_type = "io.containerd.runc.v2"
options = { BinaryName = "/usr/bin/crun" }`,
	Releases:  "all",
	LinuxOnly: true,
	Symptoms:  []lint.Symptom{symptom.NoShim},
	Run: func(pass *lint.Pass) {
		if !usesCRI(pass) {
			return
		}
		for _, runtime := range settingsOf(pass).Runtimes {
			if shim := runtime.Table.Get("runtime_path"); isRelativeShim(shim.Text()) {
				reportPods(pass, atHandler, about(pass, shim, "is not an absolute path, so the pods of that runtime fail",
					"write the shim's full path"))
			}
			if !pass.Target.Complete {
				continue
			}
			for _, program := range []*merge.Value{
				runtime.Table.Get("runtime_path"), runtime.Table.Get("runtime_type"),
				runtime.Table.Get("options", "BinaryName"),
			} {
				if name := program.Text(); path.IsAbs(name) && !treeOf(pass).Exists(name) && !pass.Target.Provides(name) {
					reportPods(pass, atHandler, about(pass, program, "does not exist, so the pods of that runtime fail",
						"install it, or list it as `provided` in .ctrdlint.toml"))
				}
			}
		}
	},
}

// isRelativeShim reports whether containerd takes a runtime_path neither for a path nor for a runtime_type.
func isRelativeShim(name string) bool {
	return name != "" && !path.IsAbs(name) && (strings.Contains(name, "/") || !strings.Contains(name, "."))
}
