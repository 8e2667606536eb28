package rules

import (
	"ctrdlint/internal/profile"
	"ctrdlint/lint"
)

var runcUnsupported = &lint.Rule{
	ID:       "runc-unsupported",
	Severity: lint.Error,
	Summary:  "A runc runtime asks for something that only a sandboxing shim has",
	Explanation: "The runc shim has no sandbox service. With `sandboxer = \"shim\"` no sandbox starts, and with " +
		"`io_type = \"streaming\"` no container can be created. The daemon boots all the same.",
	Avoid: `[plugins."io.containerd.cri.v1.runtime".containerd.runtimes.runc]
sandboxer = "shim"`,
	Prefer: `[plugins."io.containerd.cri.v1.runtime".containerd.runtimes.runc]
sandboxer = "podsandbox"`,
	Releases:  "2.x",
	LinuxOnly: true,
	Run:       checkRuncUnsupported,
}

func checkRuncUnsupported(pass *lint.Pass) {
	if !usesCRI(pass) || !has(pass, profile.UsesSandboxers) {
		return
	}
	for _, runtime := range settingsOf(pass).Runtimes {
		sandboxer, ioType := runtime.Sandboxer(), runtime.Table.Get("io_type")
		switch {
		case !runtime.IsRunc() || runtime.Table.Get("runtime_path").Text() != "":
		case sandboxer.Text() == "shim":
			const problem = "needs a sandbox service, which the runc shim lacks, so the pods of that runtime fail"
			reportPods(pass, atHandler, about(pass, sandboxer, problem, `write "podsandbox"`))
		case sandboxer.Text() == "podsandbox" && ioType.Text() == "streaming":
			const problem = "needs a streaming address, which runc sandboxes lack, so the containers of that runtime fail"
			effect := lint.PodEffect{Step: lint.CreateContainer, Reach: lint.HandlerPods}
			reportPods(pass, effect, about(pass, ioType, problem, `write "fifo"`))
		}
	}
}
