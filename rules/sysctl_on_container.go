package rules

import (
	"fmt"

	"ctrdlint/lint"
)

var sysctlOnContainer = &lint.Rule{
	ID:       "sysctl-on-container",
	Severity: lint.Error,
	Summary:  "Sysctls are set on a container, not on the Pod",
	Explanation: "Only a Pod has `securityContext.sysctls`. With strict field validation, which kubectl asks for, " +
		"the API server refuses the object. Otherwise it warns and drops them.",
	Avoid: `containers:
  - name: web
    securityContext:
      sysctls:
        - {name: net.ipv4.tcp_syncookies, value: "1"}`,
	Prefer: `securityContext:
  sysctls:
    - {name: net.ipv4.tcp_syncookies, value: "1"}
containers:
  - name: web`,
	Syntax:        "yaml",
	Releases:      "all",
	RunsOnPartial: true,
	Run:           checkSysctlOnContainer,
}

func checkSysctlOnContainer(pass *lint.Pass) {
	for _, w := range manifestsOf(pass).Workloads {
		for _, container := range w.Containers {
			if !container.Sysctls.IsZero() {
				reportPods(pass, atAdmission, lint.Finding{
					Message: fmt.Sprintf("container %s of %s has no field sysctls, so they are refused or dropped", container.Name, w),
					Help:    "move the list to the Pod's securityContext",
					Span:    container.Sysctls, Subject: podSubject(w, container.Name),
				})
			}
		}
	}
}
