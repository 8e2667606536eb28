package rules

import (
	"fmt"

	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
)

var kubeletFileMissing = &lint.Rule{
	ID:       "kubelet-file-missing",
	Severity: lint.Note,
	Summary:  "A flag of the kubelet names a file or directory that is missing",
	Explanation: "The kubelet exits if the file of `--config` or the directory of `--config-dir` is absent. Images " +
		"often make them later, so this is an error only with `--complete`. The files that kubeadm and EKS write " +
		"when a node joins are never reported.",
	Avoid:         `ExecStart=/usr/bin/kubelet --config-dir=/etc/kubernetes/absent.d`,
	Prefer:        `ExecStart=/usr/bin/kubelet --config-dir=/etc/kubernetes/kubelet.conf.d`,
	Syntax:        "ini",
	Releases:      "all",
	Symptoms:      []lint.Symptom{symptom.BadKubeletConfig},
	RunsOnPartial: true,
	Run:           checkKubeletFileMissing,
}

func checkKubeletFileMissing(pass *lint.Pass) {
	for _, missing := range kubeletOf(pass).Missing {
		finding := lint.Finding{
			Message: fmt.Sprintf("the kubelet will not start without %s, which is not among the files that were checked", missing.Text),
			Help:    "add it, or list it as `provided` in .ctrdlint.toml if the node makes it",
			Span:    missing.Span, Severity: lint.Note, Subject: missing.Text,
		}
		if pass.Target.Complete {
			finding.Severity = lint.Error
		}
		reportPods(pass, atNodeStart, finding)
	}
}
