package rules

import (
	"ctrdlint/internal/cri"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

// linuxV1Type is the runtime to which the legacy keys belong.
const linuxV1Type = "io.containerd.runtime.v1.linux"

var legacyRuntimeKey = &lint.Rule{
	ID:       "legacy-runtime-key",
	Severity: lint.Error,
	Summary:  "A key of the v1 runtime stops CRI",
	Explanation: "`containerd config default` prints `systemd_cgroup`, `no_pivot`, `runtime_engine` and `runtime_root`, but they are only for " +
		"`io.containerd.runtime.v1.linux`. With any other runtime CRI refuses to start, as it does with two untrusted runtimes.",
	Avoid: "[plugins.\"io.containerd.grpc.v1.cri\"]\nsystemd_cgroup = true",
	Prefer: "[plugins.\"io.containerd.grpc.v1.cri\".containerd.runtimes.runc]\nruntime_type = \"io.containerd.runc.v2\"\n" +
		"options = { SystemdCgroup = true }",
	Releases: "1.x",
	Run: func(pass *lint.Pass) {
		settings := settingsOf(pass)
		refuse := func(value *merge.Value, runtime cri.Runtime) {
			if !placeOfSet(value).IsZero() && runtime.Type() != linuxV1Type && isKnown(runtime.Table.Get("runtime_type")) {
				deprecation, _ := profile.DeprecationOf(keys.Newest(value.Key()))
				help := "use the runtime's options"
				if deprecation != nil {
					help = deprecation.Instead
				}
				failPlugin(pass, keys.CRI, about(pass, value, "is only for the runtime "+linuxV1Type, help))
			}
		}
		containerd := settings.Get(keys.Runtime, "containerd")
		if runtime, found := settings.Runtime(""); found {
			refuse(settings.Get(keys.Runtime, "systemd_cgroup"), runtime)
			refuse(containerd.Get("no_pivot"), runtime)
		}
		for _, runtime := range settings.Runtimes {
			refuse(runtime.Table.Get("runtime_engine"), runtime)
			refuse(runtime.Table.Get("runtime_root"), runtime)
		}
		old, current := containerd.Get("untrusted_workload_runtime"), containerd.Get("runtimes", cri.UntrustedHandler)
		if old.Get("runtime_type").Text() != "" && current != nil {
			failPlugin(pass, keys.CRI, lint.Finding{
				Message: "untrusted_workload_runtime and runtimes.untrusted are both set", Span: old.Span(), Subject: old.Name(),
				Related: see(current.Span(), "the other"), Help: "keep runtimes.untrusted only",
			})
		}
	},
}
