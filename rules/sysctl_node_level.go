package rules

import (
	"fmt"

	"ctrdlint/internal/kube"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
)

var sysctlNodeLevel = &lint.Rule{
	ID:       "sysctl-node-level",
	Severity: lint.Error,
	Summary:  "A Pod sets a sysctl that has no namespace",
	Explanation: "The Pod is scheduled, and the kubelet then fails it with `SysctlForbidden`. No allowlist helps: " +
		"the kubelet does not start with such a name on it. Set the value for the whole node in /etc/sysctl.d.",
	Avoid: `securityContext:
  sysctls:
    - name: vm.max_map_count
      value: "262144"`,
	Prefer: `# On the node, in /etc/sysctl.d/90-search.conf:
# vm.max_map_count = 262144`,
	Syntax:        "yaml",
	Releases:      "all",
	Symptoms:      []lint.Symptom{symptom.ForbiddenSysctl},
	RunsOnPartial: true,
	Run:           checkSysctlNodeLevel,
}

func checkSysctlNodeLevel(pass *lint.Pass) {
	for w, sysctl := range sysctlsOf(pass, kube.NotNamespaced) {
		name := kube.Dotted(sysctl.Name.Text)
		help := fmt.Sprintf("remove it from the Pod, and put `%s = %s` in a file under /etc/sysctl.d on the node", name,
			sysctl.Value.Text)
		if kube.MoreNamespaces.NamespaceOf(name) != kube.NodeLevel {
			help += fmt.Sprintf("; Pods can set it from Kubernetes %s", kube.MoreNamespaces)
		}
		reportPods(pass, atKubeletAdmission, lint.Finding{
			Message: fmt.Sprintf("the kubelet fails %s with SysctlForbidden: %s is a node-level sysctl", w, name),
			Help:    help, Span: sysctl.Name.Span, Subject: podSubject(w, name),
		})
	}
}
