package rules

import (
	"fmt"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/remedy"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var pluginReplaced = &lint.Rule{
	ID:       "plugin-replaced",
	Severity: lint.Error,
	Summary:  "A later file replaces a plugin's whole table",
	Explanation: "containerd 1.x does not merge inside `[plugins]`. The last file to name a plugin supplies all " +
		"of its values, even with a bare header, and whatever earlier files set goes back to its default. " +
		"Runtimes, the cgroup driver and the registry are all in the one CRI plugin.",
	Avoid: `# conf.d/zz-registry.toml, after a file that defines runtimes
[plugins."io.containerd.grpc.v1.cri".registry]
config_path = "/etc/containerd/certs.d"`,
	Prefer: `# One file for all that the CRI plugin reads
[plugins."io.containerd.grpc.v1.cri".registry]
config_path = "/etc/containerd/certs.d"

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"`,
	Releases: "1.x",
	Symptoms: []lint.Symptom{
		symptom.NoNetwork, symptom.NoCNIPlugin, symptom.NoRuntime, symptom.NoDefaultRuntime,
		symptom.SandboxRestarts, symptom.NoSandboxImage, symptom.Unauthorized, symptom.AccessDenied,
		symptom.UnknownAuthority, symptom.PlainHTTP,
	},
	Fixes: remedy.By(remedy.MoveToLaterTable, remedy.CopyToLaterTable),
	Run: func(pass *lint.Pass) {
		for _, losses := range byCause(lossesByFate(pass, merge.PluginReplaced)) {
			plugin := losses[0].Scope.Last()
			name := keys.ShortName(plugin)
			if plugin == keys.CRI {
				name = "CRI"
			}
			const message = "this table discards %s that earlier files gave the %s plugin"
			reportLosses(pass, lint.Finding{
				Message: fmt.Sprintf(message, valuesLost(losses), name),
				Span:    losses[0].Cause, Label: "the last file to name a plugin supplies all of it", Subject: plugin,
				Help: "keep all " + name + " keys in one file",
			}, losses)
		}
	},
}
