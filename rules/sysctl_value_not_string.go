package rules

import (
	"fmt"

	"ctrdlint/lint"
)

var sysctlValueNotString = &lint.Rule{
	ID:       "sysctl-value-not-string",
	Severity: lint.Error,
	Summary:  "The value of a sysctl is not a string",
	Explanation: "The API server cannot decode a number or a boolean into the value, and refuses the object. A " +
		"bare `on`, `off`, `yes` or `no` is a boolean to Kubernetes.",
	Avoid: `securityContext:
  sysctls:
    - name: net.ipv4.tcp_fin_timeout
      value: 15`,
	Prefer: `securityContext:
  sysctls:
    - name: net.ipv4.tcp_fin_timeout
      value: "15"`,
	Syntax:        "yaml",
	Releases:      "all",
	RunsOnPartial: true,
	Run:           checkSysctlValueNotString,
}

func checkSysctlValueNotString(pass *lint.Pass) {
	for _, w := range manifestsOf(pass).Workloads {
		for _, sysctl := range w.Sysctls {
			if sysctl.WrongType != "" {
				reportPods(pass, atAdmission, lint.Finding{
					Message: fmt.Sprintf("the API server refuses %s: the value of %s is %s, not a string", w, sysctl.Name.Text,
						sysctl.WrongType),
					Help: "put the value in quotes",
					Span: sysctl.Value.Span, Subject: podSubject(w, sysctl.Name.Text),
				})
			}
		}
	}
}
