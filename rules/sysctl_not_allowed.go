package rules

import (
	"fmt"
	"slices"

	"ctrdlint/internal/kube"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
)

var sysctlNotAllowed = &lint.Rule{
	ID:       "sysctl-not-allowed",
	Severity: lint.Error,
	Summary:  "A Pod sets an unsafe sysctl that the kubelet does not allow",
	Explanation: "The Pod is scheduled, and the kubelet then fails it with `SysctlForbidden`; a controller keeps " +
		"making new ones. The safe list grows with the Kubernetes minor, and most later entries need a minimum " +
		"kernel. A drop-in or a flag replaces `allowedUnsafeSysctls` and does not add to it. If the kubelet's " +
		"config is not found, an empty list is assumed and the finding is a warning.",
	Avoid: `# The kubelet, for a Pod that sets net.core.somaxconn:
allowedUnsafeSysctls:
  - kernel.msg*`,
	Prefer: `allowedUnsafeSysctls:
  - kernel.msg*
  - net.core.somaxconn`,
	Syntax:        "yaml",
	Releases:      "all",
	LinuxOnly:     true,
	Symptoms:      []lint.Symptom{symptom.ForbiddenSysctl},
	RunsOnPartial: true,
	Run:           checkSysctlNotAllowed,
}

func checkSysctlNotAllowed(pass *lint.Pass) {
	kubelet := kubeletOf(pass)
	if len(kubelet.Problems) > 0 || len(kubelet.BadAllowlistItems()) > 0 {
		return // A kubelet that does not start judges no Pod.
	}
	for w, sysctl := range sysctlsOf(pass, kube.NotAllowed) {
		name, fit := kube.Dotted(sysctl.Name.Text), fitOf(pass, w)
		finding := lint.Finding{
			Message: fmt.Sprintf("the kubelet fails %s with SysctlForbidden: %s is unsafe and not allowed", w, name),
			Help:    "add it to the kubelet's allowedUnsafeSysctls" + whenSafe(kubelet, name),
			Span:    sysctl.Name.Span, Subject: podSubject(w, name),
			Related: droppedAllowances(kubelet, name),
		}
		switch {
		case len(finding.Related) > 0 && fit == kube.MayFit:
			fit = kube.Fits // Someone meant this node to allow it.
		case len(finding.Related) > 0:
		case !kubelet.AllowlistSpan.IsZero():
			finding.Related = see(kubelet.AllowlistSpan, "the list in effect")
		case !kubelet.ConfigKnown && !pass.Target.Complete:
			finding.Severity = lint.Warning
			finding.Message += ", assuming the defaults, since no kubelet config was found"
		}
		finding.Pod = lint.PodEffect{Step: lint.KubeletAdmission, Stops: true}
		reportOnNode(pass, fit, finding)
	}
}

// whenSafe says what else would make the name safe, if anything.
func whenSafe(kubelet *kube.Kubelet, name string) string {
	switch safe, listed := kube.Safe(name); {
	case !listed:
		return ""
	case kubelet.Minor < safe.Since:
		return fmt.Sprintf("; it is safe only from Kubernetes %s", safe.Since)
	default:
		return fmt.Sprintf("; it is safe only from Linux %s", safe.Kernel)
	}
}

// droppedAllowances returns where the name was last allowed in vain, and what undid that.
func droppedAllowances(kubelet *kube.Kubelet, name string) []lint.Related {
	for _, dropped := range slices.Backward(kubelet.Dropped) {
		if !kube.PatternCovers(dropped.Item.Text, name) {
			continue
		}
		if dropped.By.IsZero() {
			return see(dropped.Item.Span, "allowed here, but the kubelet does not read this")
		}
		places := append(see(dropped.Item.Span, "allowed here"), see(dropped.By, "this list replaces the earlier one")...)
		if first := kubelet.Allowlist; len(first) > 0 && first[0].Span.String() != dropped.By.String() {
			places = append(places, see(first[0].Span, "the items in effect start here")...)
		}
		return places
	}
	return nil
}
