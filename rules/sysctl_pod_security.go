package rules

import (
	"cmp"
	"fmt"

	"ctrdlint/internal/kube"
	"ctrdlint/lint"
)

var sysctlPodSecurity = &lint.Rule{
	ID:       "sysctl-pod-security",
	Severity: lint.Error,
	Summary:  "The namespace's Pod Security level forbids a sysctl",
	Explanation: "The baseline and restricted levels admit only the safe names of the namespace's policy version, " +
		"spelled with dots, whatever the kubelet allows. A Deployment is accepted with a warning, and its Pods are " +
		"refused. The Namespace must be among the manifests; an object that names none counts as being in " +
		"`default`.",
	Avoid: `kind: Namespace
metadata:
  name: tuned
  labels:
    pod-security.kubernetes.io/enforce: baseline`,
	Prefer: `kind: Namespace
metadata:
  name: tuned
  labels:
    pod-security.kubernetes.io/enforce: privileged`,
	Syntax:        "yaml",
	Releases:      "all",
	RunsOnPartial: true,
	Run:           checkSysctlPodSecurity,
}

func checkSysctlPodSecurity(pass *lint.Pass) {
	manifests := manifestsOf(pass)
	for _, w := range manifests.Workloads {
		policy := manifests.Policies[cmp.Or(w.Namespace, "default")]
		if policy.Level.Text != "baseline" && policy.Level.Text != "restricted" {
			continue
		}
		minor := kubeletOf(pass).Minor
		if pinned, err := kube.ParseMinor(policy.Version.Text); err == nil {
			minor = min(minor, pinned)
		}
		for _, sysctl := range w.Sysctls {
			name := sysctl.Name.Text
			if help := podSecurityRemedy(name, minor); help != "" && kube.IsSysctlName(name) {
				reportPods(pass, atAdmission, lint.Finding{
					Message: fmt.Sprintf("Pod Security refuses %s: the %s level forbids %s", w.Pods(), policy.Level.Text, name),
					Help:    help, Span: sysctl.Name.Span, Subject: podSubject(w, name),
					Related: append(see(policy.Level.Span, "the namespace enforces this level"),
						see(policy.Version.Span, "the version of the policy")...),
				})
			}
		}
	}
}

// podSecurityRemedy returns "" for a name that the policy version admits.
func podSecurityRemedy(name string, version kube.Minor) string {
	switch safe, listed := kube.Safe(kube.Dotted(name)); {
	case !listed:
		return "remove the sysctl, or run the Pod in a namespace that enforces the privileged level"
	case version < safe.Since:
		return fmt.Sprintf("the policy admits it from version v%s", safe.Since)
	case name != safe.Name:
		return "write " + safe.Name + "; the policy knows only that spelling"
	default:
		return ""
	}
}
