package rules

import (
	"ctrdlint/internal/registry"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
)

var registryTLSFile = &lint.Rule{
	ID:       "registry-tls-file",
	Severity: lint.Error,
	Summary:  "A file in a registry's inline tls table cannot be read",
	Explanation: "The files are read at each pull that may contact the host, and one that is missing fails it. " +
		"`cert_file` and `key_file` go together. A missing file is only a note, unless " +
		"`--complete` is given.",
	Avoid: `[plugins."io.containerd.grpc.v1.cri".registry.configs."registry.example.com".tls]
cert_file = "/etc/containerd/client.cert"`,
	Prefer: `[plugins."io.containerd.grpc.v1.cri".registry.configs."registry.example.com".tls]
cert_file = "/etc/containerd/client.cert"
key_file = "/etc/containerd/client.key"`,
	Releases:  "1.x",
	LinuxOnly: true,
	Symptoms:  []lint.Symptom{symptom.UnreadableInlineCA},
	Run:       checkRegistryTLSFile,
}

func checkRegistryTLSFile(pass *lint.Pass) {
	if !usesCRI(pass) {
		return
	}
	for _, config := range settingsOf(pass).Registry().Get("configs").Members() {
		reportPullFaults(pass, pullerOf(pass).InlineTLSFaults(config), registry.BadCertificate)
	}
}
