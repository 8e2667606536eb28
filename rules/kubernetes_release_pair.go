package rules

import (
	"fmt"
	"strings"

	"ctrdlint/internal/kube"
	"ctrdlint/internal/profile"
	"ctrdlint/lint"
)

var kubernetesReleasePair = &lint.Rule{
	ID:       "kubernetes-release-pair",
	Severity: lint.Note,
	Summary:  "containerd does not list this release for this Kubernetes minor",
	Explanation: "The containerd project names the releases that it tests with each minor; other pairs often work. " +
		"From Kubernetes 1.38 the kubelet is planned to refuse containerd 1.x, which cannot report its cgroup " +
		"driver. That is a warning.",
	Avoid:    `ctrdlint check --containerd 1.7.27 --kubernetes 1.36`,
	Prefer:   `ctrdlint check --containerd 2.3 --kubernetes 1.36`,
	Syntax:   "sh",
	Releases: "all",
	Run:      checkKubernetesReleasePair,
}

func checkKubernetesReleasePair(pass *lint.Pass) {
	kubelet, release := kubeletOf(pass), pass.Result.Release
	switch supported := profile.SupportedWith(int(kubelet.Minor)); {
	case !kubelet.MinorStated || !usesCRI(pass):
	case kubelet.Minor >= kube.NeedsRuntimeConfig && !profile.ReportsCgroupDriver.Has(release):
		pass.Report(lint.Finding{
			Severity: lint.Warning,
			Message:  fmt.Sprintf("the kubelet of Kubernetes %s is planned not to start on containerd 1.x", kubelet.Minor),
			Help:     "upgrade containerd to 2.x before Kubernetes",
			Subject:  kubelet.Minor.String(), Related: see(kubelet.Found, "the kubelet's configuration"),
		})
	case supported != "" && !supported.Has(release):
		var lowest []string
		for part := range strings.SplitSeq(string(supported), ", ") {
			first, _, _ := strings.Cut(part, "-")
			lowest = append(lowest, first)
		}
		pass.Report(lint.Finding{
			Message: fmt.Sprintf("the containerd project does not list this release for Kubernetes %s", kubelet.Minor),
			Help:    fmt.Sprintf("it lists %s, and their later patches", strings.Join(lowest, ", ")),
			Subject: kubelet.Minor.String(),
		})
	}
}
