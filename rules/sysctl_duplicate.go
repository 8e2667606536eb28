package rules

import (
	"fmt"

	"ctrdlint/internal/kube"
	"ctrdlint/lint"
)

var sysctlDuplicate = &lint.Rule{
	ID:       "sysctl-duplicate",
	Severity: lint.Error,
	Summary:  "A Pod sets one sysctl twice",
	Explanation: "The API server refuses a name that is listed twice. It accepts the dotted and the slashed " +
		"spelling side by side, and the later one wins: a warning if their values differ, and otherwise a note.",
	Avoid: `securityContext:
  sysctls:
    - name: net.ipv4.tcp_keepalive_time
      value: "300"
    - name: net.ipv4.tcp_keepalive_time
      value: "60"`,
	Prefer: `securityContext:
  sysctls:
    - name: net.ipv4.tcp_keepalive_time
      value: "60"`,
	Syntax:        "yaml",
	Releases:      "all",
	RunsOnPartial: true,
	Run:           checkSysctlDuplicate,
}

func checkSysctlDuplicate(pass *lint.Pass) {
	for _, w := range manifestsOf(pass).Workloads {
		bySpelling, byName := map[string]kube.Sysctl{}, map[string]kube.Sysctl{}
		for _, sysctl := range w.Sysctls {
			name := sysctl.Name.Text
			finding := lint.Finding{Help: "keep one of the two", Span: sysctl.Name.Span, Subject: podSubject(w, name)}
			if first, seen := bySpelling[name]; seen && name != "" {
				finding.Message = fmt.Sprintf("the API server refuses %s: it lists %s twice", w, name)
				finding.Related = see(first.Name.Span, "first listed here")
				reportPods(pass, atAdmission, finding)
			} else if first, seen := byName[kube.Dotted(name)]; seen && name != "" {
				finding.Message = fmt.Sprintf("%s sets %s in two spellings, and the later one wins", w, kube.Dotted(name))
				finding.Related = see(first.Name.Span, "this one loses")
				finding.Severity = lint.Warning
				if first.Value.Text == sysctl.Value.Text {
					finding.Severity = lint.Note
				}
				reportPods(pass, atAdmission, finding)
			}
			bySpelling[name], byName[kube.Dotted(name)] = sysctl, sysctl
		}
	}
}
