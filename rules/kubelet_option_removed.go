package rules

import "ctrdlint/lint"

var kubeletOptionRemoved = &lint.Rule{
	ID:       "kubelet-option-removed",
	Severity: lint.Error,
	Summary:  "The kubelet no longer takes a runtime flag, or a gate",
	Explanation: "The kubelet exits on the dockershim and network plugin flags from Kubernetes 1.24, on " +
		"`--container-runtime` from 1.27, on `KubeletCgroupDriverFromCRI: false` from 1.34, and on " +
		"`--pod-infra-container-image` from 1.35. Without `--kubernetes` this is a note.",
	Avoid:         `KUBELET_EXTRA_ARGS=--container-runtime=remote`,
	Prefer:        `KUBELET_EXTRA_ARGS=`,
	Syntax:        "sh",
	Releases:      "all",
	RunsOnPartial: true,
	Run:           checkKubeletOptionRemoved,
}

func checkKubeletOptionRemoved(pass *lint.Pass) {
	kubelet := kubeletOf(pass)
	for _, removed := range kubelet.Removed {
		finding := lint.Finding{
			Message: "the kubelet will not start: " + removed.Message, Help: "remove it", Span: removed.Span,
			Subject: removed.Field,
		}
		if !kubelet.MinorStated {
			finding.Severity, finding.Message = lint.Note, "a newer kubelet will not start: "+removed.Message
		}
		reportPods(pass, atNodeStart, finding)
	}
}
