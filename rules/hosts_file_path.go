package rules

import (
	"ctrdlint/internal/registry"
	"ctrdlint/internal/remedy"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
)

var hostsFilePath = &lint.Rule{
	ID:       "hosts-file-path",
	Severity: lint.Error,
	Summary:  "A certificate that a registry's folder names cannot be read",
	Explanation: "One unreadable file fails the pull, even where an earlier host would do. A relative path starts " +
		"at the registry's folder. A certificate and its key are a pair only inside a second pair of brackets. " +
		"With no hosts.toml, each `*.cert` needs its `*.key`. A missing file is only a note, unless " +
		"`--complete` is given.",
	Avoid: `ca = "etc/containerd/certs.d/registry.example.com/ca.crt"
client = ["client.cert", "client.key"]`,
	Prefer:    "ca = \"ca.crt\"\nclient = [[\"client.cert\", \"client.key\"]]",
	Releases:  "all",
	LinuxOnly: true,
	Symptoms:  []lint.Symptom{symptom.UnreadableCA},
	Fixes:     remedy.By(remedy.AnchorFilePath),
	Run: func(pass *lint.Pass) {
		for _, folder := range foldersOf(pass) {
			reportPullFaults(pass, pullerOf(pass).FaultsOf(folder), registry.BadCertificate)
		}
	},
}
