package rules

import (
	"ctrdlint/lint"
)

var kubeletSettingIgnored = &lint.Rule{
	ID:       "kubelet-setting-ignored",
	Severity: lint.Warning,
	Summary:  "The kubelet ignores a key or a whole drop-in",
	Explanation: "The kubelet starts without an unknown key, and without any drop-in that is not named `*.conf` or " +
		"that lies in a directory which `--config-dir` does not name. Before Kubernetes 1.27 " +
		"`containerRuntimeEndpoint` is unknown too. An unknown key that resembles no known one is a note.",
	Avoid: `allowedUnsafeSysctl:
  - net.core.somaxconn`,
	Prefer: `allowedUnsafeSysctls:
  - net.core.somaxconn`,
	Syntax:        "yaml",
	Releases:      "all",
	RunsOnPartial: true,
	Run:           checkKubeletSettingIgnored,
}

func checkKubeletSettingIgnored(pass *lint.Pass) {
	for _, ignored := range kubeletOf(pass).Ignored {
		finding := lint.Finding{Message: ignored.Message, Help: ignored.Help, Span: ignored.Span, Subject: ignored.Name}
		if ignored.Doubtful {
			finding.Severity = lint.Note
		}
		pass.Report(finding)
	}
}
