package rules

import (
	"fmt"

	"ctrdlint/internal/symptom"
	"ctrdlint/internal/syntax/systemd"
	"ctrdlint/lint"
)

var unitCannotStart = &lint.Rule{
	ID:       "unit-cannot-start",
	Severity: lint.Error,
	Summary:  "systemd cannot start containerd or the kubelet",
	Explanation: "A service has exactly one `ExecStart`, so a drop-in must clear it before it sets another. A " +
		"percent sign in it must start a known specifier. An `EnvironmentFile` with no leading `-` must exist; one " +
		"that is missing is only a note, unless `--complete` is given.",
	Avoid: `[Service]
ExecStart=/usr/bin/containerd --log-level debug`,
	Prefer: `[Service]
ExecStart=
ExecStart=/usr/bin/containerd --log-level debug`,
	Syntax:        "ini",
	Releases:      "all",
	LinuxOnly:     true,
	Symptoms:      []lint.Symptom{symptom.TwoCommands, symptom.RuntimeNotRunning, symptom.NoSocket},
	RunsOnPartial: true,
	Run:           checkUnitCannotStart,
}

func checkUnitCannotStart(pass *lint.Pass) {
	containerd := daemonOf(pass).Service
	for _, service := range servicesOf(pass) {
		for _, failure := range service.Failures {
			finding := lint.Finding{
				Message: fmt.Sprintf("systemd does not start %s: %s", service.Name, failure.Cause),
				Help:    failure.Help, Span: failure.Span, Subject: service.Name + " " + failure.Name,
				Related: see(failure.Other, "the first command"),
			}
			if service == containerd {
				finding.Outcome = lint.Exits
			}
			reportPods(pass, atNodeStart, finding)
		}
	}
	for _, name := range containerd.Missing {
		finding := lint.Finding{
			Message: fmt.Sprintf("systemd does not start %s: %s does not exist", containerd.Name, name.Text),
			Help:    "add the file, or put a - before the path to make it optional",
			Span:    name.Span, Subject: name.Text, Outcome: lint.Exits,
		}
		switch {
		case filesOf(pass).MayAppear(name.Text):
		case pass.Target.Complete:
			pass.Report(finding)
		default:
			noteAbsent(pass, finding, name.Text, "systemd does not start containerd")
		}
	}
}

// servicesOf returns the units of containerd and of the kubelet. Those that the tree lacks are empty.
func servicesOf(pass *lint.Pass) []*systemd.Service {
	return []*systemd.Service{daemonOf(pass).Service, kubeletOf(pass).Service}
}
