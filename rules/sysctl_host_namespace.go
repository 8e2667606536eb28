package rules

import (
	"fmt"

	"ctrdlint/internal/kube"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
)

var sysctlHostNamespace = &lint.Rule{
	ID:       "sysctl-host-namespace",
	Severity: lint.Error,
	Summary:  "A sysctl lies in a namespace that the Pod shares with the node",
	Explanation: "Safe or not, a network sysctl cannot go with `hostNetwork`, nor an IPC one with `hostIPC`. The " +
		"API server refuses the object from Kubernetes 1.29; before that the kubelet fails the Pod with " +
		"`SysctlForbidden`. From 1.37, `user.*` needs `hostUsers: false`, and runc refuses `kernel.domainname` " +
		"with `hostNetwork`.",
	Avoid: `hostNetwork: true
securityContext:
  sysctls:
    - name: net.ipv4.tcp_syncookies
      value: "1"`,
	Prefer: `securityContext:
  sysctls:
    - name: net.ipv4.tcp_syncookies
      value: "1"`,
	Syntax:        "yaml",
	Releases:      "all",
	Symptoms:      []lint.Symptom{symptom.ForbiddenSysctl},
	RunsOnPartial: true,
	Run:           checkSysctlHostNamespace,
}

func checkSysctlHostNamespace(pass *lint.Pass) {
	for w, sysctl := range sysctlsOf(pass, kube.SharedWithHost) {
		minor := kubeletOf(pass).Minor
		namespace := minor.NamespaceOf(kube.Dotted(sysctl.Name.Text))
		field, shared := w.Sharing(namespace)
		steps := map[kube.Judge]lint.PodStep{
			kube.ByAPIServer: lint.Admission, kube.ByKubelet: lint.KubeletAdmission, kube.ByRuntime: lint.RunPodSandbox,
		}
		reportPods(pass, lint.PodEffect{Step: steps[minor.HostSysctlJudge(namespace)]}, lint.Finding{
			Message: fmt.Sprintf("%s refuses %s: %s lies in the %s namespace, which the Pod shares with the node",
				minor.HostSysctlJudge(namespace), w, sysctl.Name.Text, namespace),
			Help: fmt.Sprintf("set `%s: false`, or set the sysctl for the whole node in /etc/sysctl.d", field),
			Span: sysctl.Name.Span, Subject: podSubject(w, sysctl.Name.Text),
			Related: see(shared.Span, "the namespace is shared here"),
		})
	}
}
