package rules

import (
	"path"

	"ctrdlint/lint"
	"ctrdlint/merge"
)

var binaryMissing = &lint.Rule{
	ID:       "binary-missing",
	Severity: lint.Error,
	Summary:  "A runtime names a program that the node lacks",
	Explanation: "The daemon boots, and the runtime's pods fail. Only absolute paths in `runtime_path`, `runtime_type` and `BinaryName` " +
		"are judged, and only with `--complete`.",
	Avoid:    "[plugins.\"io.containerd.grpc.v1.cri\".containerd.runtimes.crun.options]\nBinaryName = \"/usr/local/bin/crun\"",
	Prefer:   "[plugins.\"io.containerd.grpc.v1.cri\".containerd.runtimes.crun.options]\nBinaryName = \"/usr/bin/crun\"",
	Releases: "all",
	Run: func(pass *lint.Pass) {
		if !pass.Target.Complete || !usesCRI(pass) {
			return
		}
		for _, runtime := range settingsOf(pass).Runtimes {
			for _, program := range []*merge.Value{runtime.Table.Get("runtime_path"), runtime.Table.Get("runtime_type"), runtime.Table.Get("options", "BinaryName")} {
				if name := program.Text(); isKnown(program) && path.IsAbs(name) && !treeOf(pass).Exists(name) && !pass.Target.Provides(name) {
					pass.Report(about(pass, program, "does not exist, so the pods of that runtime fail", "install it, or list it as `provided` in .ctrdlint.toml"))
				}
			}
		}
	},
}
