package rules

import (
	"fmt"
	"strings"

	"ctrdlint/internal/kube"
	"ctrdlint/lint"
)

var sysctlNameInvalid = &lint.Rule{
	ID:       "sysctl-name-invalid",
	Severity: lint.Error,
	Summary:  "The API server refuses the name of a sysctl",
	Explanation: "A name has at most 253 characters: segments of lower-case letters, digits, `-` and `_`, joined " +
		"by `.` or `/`.",
	Avoid: `securityContext:
  sysctls:
    - name: /proc/sys/net/ipv4/tcp_syncookies
      value: "1"`,
	Prefer: `securityContext:
  sysctls:
    - name: net.ipv4.tcp_syncookies
      value: "1"`,
	Syntax:        "yaml",
	Releases:      "all",
	RunsOnPartial: true,
	Run:           checkSysctlNameInvalid,
}

func checkSysctlNameInvalid(pass *lint.Pass) {
	for w, sysctl := range sysctlsOf(pass, kube.BadName) {
		help := "write lower-case segments joined by dots, with no wildcard and no value"
		fixed := strings.TrimPrefix(strings.Trim(strings.ToLower(sysctl.Name.Text), " ./"), "proc/sys/")
		if kube.IsSysctlName(fixed) {
			help = "write " + kube.Dotted(fixed)
		}
		reportPods(pass, atAdmission, lint.Finding{
			Message: fmt.Sprintf("the API server refuses %s: %q is not a valid sysctl name", w, sysctl.Name.Text),
			Help:    help, Span: sysctl.Name.Span, Subject: podSubject(w, sysctl.Name.Text),
		})
	}
}
