package rules

import (
	"fmt"
	"strings"

	"ctrdlint/internal/kube"
	"ctrdlint/lint"
)

var kubeletAllowlistInvalid = &lint.Rule{
	ID:       "kubelet-allowlist-invalid",
	Severity: lint.Error,
	Summary:  "An item of allowedUnsafeSysctls stops the kubelet",
	Explanation: "Each item must be one name, or a prefix with one final `*`, and must lie wholly inside a " +
		"namespace. `net.*`, `kernel.shm*`, `kernel.msg*` and `fs.mqueue.*` pass; `*`, `net*`, `kernel.*` and " +
		"`vm.swappiness` do not. Commas separate items only on the command line.",
	Avoid: `allowedUnsafeSysctls:
  - kernel.msg*,net.core.somaxconn`,
	Prefer: `allowedUnsafeSysctls:
  - kernel.msg*
  - net.core.somaxconn`,
	Syntax:        "yaml",
	Releases:      "all",
	RunsOnPartial: true,
	Run:           checkKubeletAllowlistInvalid,
}

func checkKubeletAllowlistInvalid(pass *lint.Pass) {
	kubelet := kubeletOf(pass)
	for _, item := range kubelet.BadAllowlistItems() {
		cause, help := "is neither a sysctl name nor a prefix with one final *",
			"write a name such as net.core.somaxconn, or a prefix such as net.core.*"
		switch {
		case strings.Contains(item.Text, ","):
			help = "write one list item for each; commas separate them only on the command line"
		case !kube.IsSysctlPattern(item.Text):
		case strings.HasSuffix(item.Text, "*"):
			cause, help = "is not a prefix that the kubelet knows to be namespaced",
				"use net.*, kernel.shm*, kernel.msg*, fs.mqueue.* or single names"
		default:
			cause, help = "is not namespaced", "remove it, and set it for the whole node in /etc/sysctl.d"
		}
		reportPods(pass, atNodeStart, lint.Finding{
			Message: fmt.Sprintf("the kubelet will not start: the allowed sysctl %q %s", item.Text, cause),
			Help:    help, Span: item.Span, Subject: item.Text,
		})
	}
}
