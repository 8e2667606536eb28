package rules

import (
	"fmt"

	"ctrdlint/internal/kube"
	"ctrdlint/lint"
	"ctrdlint/merge/source"
)

var windowsPodField = &lint.Rule{
	ID:       "windows-pod-field",
	Severity: lint.Error,
	Summary:  "A Windows Pod has sysctls or hostUsers",
	Explanation: "With `os.name: windows` the API server refuses both fields. If only a node selector sends the " +
		"Pod to Windows, the kubelet there refuses its sysctls, since it counts none as safe.",
	Avoid: `os:
  name: windows
hostUsers: false`,
	Prefer: `os:
  name: windows`,
	Syntax:        "yaml",
	Releases:      "all",
	RunsOnPartial: true,
	Run:           checkWindowsPodField,
}

func checkWindowsPodField(pass *lint.Pass) {
	for _, w := range manifestsOf(pass).Workloads {
		windows := w.Windows()
		report := func(judge kube.Judge, field string, span source.Span, more ...lint.Related) {
			reportPods(pass, atAdmission, lint.Finding{
				Message: fmt.Sprintf("%s refuses %s: a Windows Pod cannot have %s", judge, w, field),
				Help:    fmt.Sprintf("remove %s, or run the Pod on Linux", field),
				Span:    span, Subject: podSubject(w, field),
				Related: append(see(windows.Span, "this makes it a Windows Pod"), more...),
			})
		}
		declared := w.OS.Text == "windows"
		if declared && !w.HostUsers.Span.IsZero() {
			report(kube.ByAPIServer, "hostUsers", w.HostUsers.Span)
		}
		if windows.IsSet() && len(w.Sysctls) > 0 {
			judge := kube.ByKubelet
			if declared {
				judge = kube.ByAPIServer
			}
			report(judge, "sysctls", w.SysctlsSpan, see(w.Sysctls[0].Name.Span, "this sysctl is for Linux only")...)
		}
	}
}
