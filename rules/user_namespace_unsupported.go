package rules

import (
	"fmt"

	"ctrdlint/internal/kube"
	"ctrdlint/internal/profile"
	"ctrdlint/lint"
)

var userNamespaceUnsupported = &lint.Rule{
	ID:       "user-namespace-unsupported",
	Severity: lint.Error,
	Summary:  "A Pod asks for a user namespace that the node cannot make",
	Explanation: "`hostUsers: false` needs containerd 2.0, Linux 6.3, and a handler that reports the feature. " +
		"Before 2.2.7 and 2.3.4 only one of type `io.containerd.runc.v2` can; later it depends on the shim, which " +
		"is a note. Before Kubernetes 1.33 the gate `UserNamespacesSupport` is off by default, and the field has " +
		"no effect: a warning. The versions of runc (1.2) and crun (1.9) are not checked.",
	Avoid: `# On containerd 1.7:
hostUsers: false`,
	Prefer: `# On containerd 2.0 or later:
hostUsers: false`,
	Syntax:    "yaml",
	Releases:  "all",
	LinuxOnly: true,
	Run:       checkUserNamespaceUnsupported,
}

func checkUserNamespaceUnsupported(pass *lint.Pass) {
	for _, w := range manifestsOf(pass).Workloads {
		if !w.HostUsers.IsOff() {
			continue
		}
		if finding := userNamespaceObstacle(pass, w); finding.Message != "" {
			finding.Message = fmt.Sprintf("%s gets no user namespace: %s", w, finding.Message)
			finding.Span, finding.Subject = w.HostUsers.Span, w.String()
			finding.Pod = lint.PodEffect{Step: lint.RunPodSandbox, Stops: finding.Severity == 0}
			reportOnNode(pass, fitOf(pass, w), finding)
		}
	}
}

func userNamespaceObstacle(pass *lint.Pass, w *kube.Workload) lint.Finding {
	kubelet, needed := kubeletOf(pass), kube.Kernel{Major: 6, Minor: 3}
	gate := kubelet.Gates[kube.UserNamespaces.Name]
	runtime, found := manifestsOf(pass).RuntimeOf(w, settingsOf(pass))
	otherShim := found && !runtime.IsRunc()
	shim := append(see(runtime.Table.Get("runtime_type").Span(), "the handler's type"),
		see(w.RuntimeClass.Span, "the Pod's class")...)
	switch {
	case !has(pass, profile.ReportsUserNamespaces):
		return lint.Finding{
			Message: "containerd 1.x cannot give the kubelet one",
			Help:    "upgrade to containerd 2.0 or later, or remove hostUsers",
		}
	case kubelet.Kernel.Before(needed):
		return lint.Finding{
			Message: fmt.Sprintf("Linux %s is too old", kubelet.Kernel),
			Help:    fmt.Sprintf("upgrade to Linux %s or later, or remove hostUsers", needed),
		}
	case otherShim && !has(pass, profile.AsksEveryShim):
		return lint.Finding{
			Message: fmt.Sprintf("the handler %q does not report the feature", runtime.Name),
			Help:    "use a handler of type " + profile.RuncType + ", or remove hostUsers", Related: shim,
		}
	case gate.IsOff():
		return lint.Finding{
			Message: "the kubelet has the feature switched off", Help: "turn on the gate " + kube.UserNamespaces.Name,
			Related: see(gate.Span, "switched off here"),
		}
	case !kubelet.Enabled(kube.UserNamespaces):
		return lint.Finding{
			Severity: lint.Warning, Message: fmt.Sprintf("the feature is off by default on Kubernetes %s", kubelet.Minor),
			Help: "turn on the gate " + kube.UserNamespaces.Name + " in the API server and the kubelet",
		}
	case otherShim:
		return lint.Finding{
			Severity: lint.Note, Message: fmt.Sprintf("it needs a feature that the shim of %q may not report", runtime.Name),
			Help: "look for it under runtimeHandlers in `crictl info`", Related: shim,
		}
	default:
		return lint.Finding{}
	}
}
