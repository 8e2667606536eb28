package rules

import (
	"ctrdlint/internal/boot"
	"ctrdlint/internal/remedy"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
)

var registryConflict = &lint.Rule{
	ID:       "registry-conflict",
	Severity: lint.Error,
	Summary:  "The registry keys stop CRI",
	Explanation: "CRI refuses `config_path` beside inline `mirrors`, and on 1.x beside `configs.*.tls`; " +
		"`configs.*.auth` is fine. On 2.2.0 and 2.2.1 even the default `config_path` clashes. It also refuses an " +
		"`auths` key that is not a valid URL, such as an IP address with a port.",
	Avoid: `[plugins."io.containerd.grpc.v1.cri".registry]
config_path = "/etc/containerd/certs.d"
mirrors."docker.io".endpoint = ["https://mirror.example.com"]`,
	Prefer: `# The mirror goes into certs.d/docker.io/hosts.toml
[plugins."io.containerd.grpc.v1.cri".registry]
config_path = "/etc/containerd/certs.d"`,
	Releases: "all",
	Symptoms: []lint.Symptom{symptom.RegistryKeysClash, symptom.NoCRIService, symptom.RuntimeNotRunning},
	Fixes:    remedy.By(remedy.UseCertsDir),
	Run: func(pass *lint.Pass) {
		for _, failure := range pass.Start.FailuresOf(boot.RegistryConflict) {
			finding := findingOf(pass, failure)
			if distribution := pass.Target.Distribution; distribution.Mirrors != "" {
				finding.Help = distribution.Name + " always sets config_path; put mirrors and TLS keys in " + distribution.Mirrors
			}
			pass.Report(finding)
		}
	},
}
