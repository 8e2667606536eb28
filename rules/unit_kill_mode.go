package rules

import (
	"fmt"

	"ctrdlint/lint"
)

var unitKillMode = &lint.Rule{
	ID:       "unit-kill-mode",
	Severity: lint.Warning,
	Summary:  "A restart of containerd kills its shims",
	Explanation: "Shims run in the unit's control group, and must outlive the daemon. Unless `KillMode` is " +
		"`process`, systemd kills them whenever it stops or restarts containerd, and running containers lose their " +
		"supervisors. The default is `control-group`.",
	Avoid: `[Service]
ExecStart=/usr/bin/containerd`,
	Prefer: `[Service]
ExecStart=/usr/bin/containerd
KillMode=process`,
	Syntax:        "ini",
	Releases:      "all",
	LinuxOnly:     true,
	RunsOnPartial: true,
	Run:           checkUnitKillMode,
}

func checkUnitKillMode(pass *lint.Pass) {
	service := daemonOf(pass).Service
	finding := lint.Finding{Span: service.KillMode.Span, Subject: "KillMode", Help: "set KillMode=process"}
	switch mode := service.KillMode.Text; {
	case mode == "process" || mode == "none" || service.Templated && mode != "control-group" && mode != "mixed":
		return
	case mode != "":
		finding.Message = fmt.Sprintf("with KillMode=%s, every restart of containerd kills the shims of running containers",
			mode)
	case service.Unit != nil && service.Runs("containerd") && len(service.Failures) == 0:
		finding.Message = "the unit sets no KillMode, so every restart of containerd kills the shims of running containers"
		finding.Span = service.Start()
	default:
		return
	}
	pass.Report(finding)
}
