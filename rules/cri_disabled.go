package rules

import (
	"ctrdlint/internal/keys"
	"ctrdlint/internal/kube"
	"ctrdlint/lint"
)

var criDisabled = &lint.Rule{
	ID:       "cri-disabled",
	Severity: lint.Note,
	Summary:  "CRI is disabled, so Kubernetes cannot use the node",
	Explanation: "Docker's package ships such a file, and it is right for a host without Kubernetes. It is an error once `--kubernetes`, " +
		"a manifest or a kubelet's configuration in the tree shows that CRI is needed.",
	Avoid:    "disabled_plugins = [\"cri\"]",
	Prefer:   "version = 2\ndisabled_plugins = []",
	Releases: "all",
	Run: func(pass *lint.Pass) {
		span, disabled := settingsOf(pass).Disabled()
		if !disabled {
			return
		}
		startupOf(pass).failed[keys.CRI] = span
		finding := lint.Finding{
			Message: "CRI is disabled, so Kubernetes cannot use this containerd", Span: span, Outcome: lint.NoCRI,
			Help: "take it off disabled_plugins if the node runs a kubelet",
		}
		if kubelet := kube.KubeletOf(pass).Found; !kubelet.IsZero() || pass.Target.Kubernetes != "" || len(pass.Target.Manifests) > 0 {
			finding.Severity, finding.Related, finding.Help = lint.Error, see(kubelet, "the kubelet that needs it"), "take it off disabled_plugins"
		}
		pass.Report(finding)
	},
}
