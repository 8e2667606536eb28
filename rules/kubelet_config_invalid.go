package rules

import (
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
)

var kubeletConfigInvalid = &lint.Rule{
	ID:       "kubelet-config-invalid",
	Severity: lint.Error,
	Summary:  "The kubelet cannot load its configuration",
	Explanation: "The kubelet exits if its config file or a drop-in does not parse, lacks the `apiVersion` and " +
		"`kind` lines, or gives a field the wrong type. It also exits on `--config-dir` before Kubernetes 1.28, " +
		"and on 1.28 and 1.29 unless `KUBELET_CONFIG_DROPIN_DIR_ALPHA` is in its environment.",
	Avoid: `maxPods: "110"`,
	Prefer: `apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
maxPods: 110`,
	Syntax:        "yaml",
	Releases:      "all",
	Symptoms:      []lint.Symptom{symptom.BadKubeletConfig},
	RunsOnPartial: true,
	Run:           checkKubeletConfigInvalid,
}

func checkKubeletConfigInvalid(pass *lint.Pass) {
	for _, problem := range kubeletOf(pass).Problems {
		reportPods(pass, atNodeStart, lint.Finding{
			Message: "the kubelet will not start: " + problem.Message,
			Help:    "fix this line; until then the node runs no Pod",
			Span:    problem.Span, Subject: problem.Field,
		})
	}
}
