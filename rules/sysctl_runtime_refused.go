package rules

import (
	"fmt"
	"strings"

	"ctrdlint/internal/kube"
	"ctrdlint/lint"
)

var sysctlRuntimeRefused = &lint.Rule{
	ID:       "sysctl-runtime-refused",
	Severity: lint.Error,
	Summary:  "The kubelet allows a sysctl that runc or the kernel refuses",
	Explanation: "The sandbox cannot be created, and the Pod stays in ContainerCreating. runc knows fewer IPC " +
		"names than the prefixes `kernel.shm*` and `kernel.msg*` cover. It turns every dot into a slash, so it " +
		"cannot reach an interface with a dot in its name. Some `net.*` names, such as `net.core.rmem_max`, can be " +
		"written only in the node's own namespace; that depends on the kernel, and is a warning. Only handlers of " +
		"type `io.containerd.runc.v2` are checked.",
	Avoid: `securityContext:
  sysctls:
    - {name: net.core.rmem_max, value: "16777216"}`,
	Prefer: `# On the node, in /etc/sysctl.d/90-buffers.conf:
# net.core.rmem_max = 16777216`,
	Syntax:    "yaml",
	Releases:  "all",
	LinuxOnly: true,
	Run:       checkSysctlRuntimeRefused,
}

func checkSysctlRuntimeRefused(pass *lint.Pass) {
	for w, sysctl := range sysctlsOf(pass, kube.Admitted) {
		if runtime, found := manifestsOf(pass).RuntimeOf(w, settingsOf(pass)); !found || !runtime.IsRunc() {
			continue
		}
		name := kube.Dotted(sysctl.Name.Text)
		finding := lint.Finding{Help: "remove it from the Pod", Span: sysctl.Name.Span, Subject: podSubject(w, name)}
		switch {
		case kube.HasIPCPrefix(name) && !kube.IsIPCSysctl(name):
			finding.Message = "runc does not count it as namespaced"
		case strings.Contains(name, "/"):
			finding.Message = "runc cannot reach an interface with a dot in its name"
		case kube.IsGlobalNetSysctl(name):
			finding.Severity, finding.Message = lint.Warning, "Linux lets only the node's own network namespace set it"
			finding.Help += ", and set it for the whole node in /etc/sysctl.d"
		default:
			continue
		}
		finding.Message = fmt.Sprintf("the sandbox of %s fails on %s: %s", w, sysctl.Name.Text, finding.Message)
		finding.Pod = stopsSandbox
		reportOnNode(pass, fitOf(pass, w), finding)
	}
}
