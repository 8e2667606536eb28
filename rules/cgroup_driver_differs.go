package rules

import (
	"fmt"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/remedy"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
)

var cgroupDriverDiffers = &lint.Rule{
	ID:       "cgroup-driver-differs",
	Severity: lint.Warning,
	Summary:  "The default runtime and another runtime use different cgroup drivers",
	Explanation: "Each runtime has its own `SystemdCgroup`, and inherits nothing from `runc`. The kubelet has one " +
		"driver for all, so the pods of one side end up in the wrong cgroups. A default runtime that lacks systemd " +
		"is a warning. Any other runtime may be unused, so it is a note. If a kubelet's configuration is found, " +
		"`cgroup-driver-mismatch` reports instead.",
	Avoid: `# The default runtime; runc has SystemdCgroup = true
[plugins."io.containerd.cri.v1.runtime".containerd.runtimes.nvidia]
runtime_type = "io.containerd.runc.v2"
options = { BinaryName = "nvidia-container-runtime" }`,
	Prefer: `[plugins."io.containerd.cri.v1.runtime".containerd.runtimes.runc.options]
SystemdCgroup = true

[plugins."io.containerd.cri.v1.runtime".containerd.runtimes.nvidia]
runtime_type = "io.containerd.runc.v2"
options = { BinaryName = "nvidia-container-runtime", SystemdCgroup = true }`,
	Releases:  "all",
	LinuxOnly: true,
	Symptoms:  []lint.Symptom{symptom.SandboxRestarts},
	Fixes:     remedy.By(remedy.FollowSystemdCgroup),
	Run: func(pass *lint.Pass) {
		settings := settingsOf(pass)
		main, found := settings.Runtime("")
		if !found || !main.IsRunc() || !usesCRI(pass) {
			return
		}
		for _, sibling := range settings.Runtimes {
			if !sibling.IsRunc() || sibling.Table.Span().IsZero() ||
				sibling.SystemdCgroup().Bool() == main.SystemdCgroup().Bool() {
				continue
			}
			if !kubeletOf(pass).Found.IsZero() {
				return
			}
			if sibling.SystemdCgroup().Bool() {
				reportDrivers(pass, main, sibling, lint.Warning)
				return
			}
			reportDrivers(pass, sibling, main, lint.Note)
		}
	},
}

func reportDrivers(pass *lint.Pass, cgroupfs, systemd cri.Runtime, severity lint.Severity) {
	settings := settingsOf(pass)
	finding := lint.Finding{
		Severity: severity, Subject: cgroupfs.Name, Related: see(systemd.SystemdCgroup().Span(), "the systemd driver"),
		Message: fmt.Sprintf("the runtime %q uses the cgroupfs driver, while %q uses systemd", cgroupfs.Name, systemd.Name),
		Span:    placeOf(cgroupfs.SystemdCgroup(), cgroupfs.Table.Get("options"), cgroupfs.Table, systemd.SystemdCgroup()),
		Help:    "give every runtime the same SystemdCgroup, the one that suits the kubelet",
		Lacks:   lacking(cgroupfs.SystemdCgroup()), Follows: lostTo(pass, cgroupfs.SystemdCgroup(), systemd.SystemdCgroup()),
	}
	if cgroupfs.Name == settings.DefaultName {
		finding.Message = "the default" + finding.Message[len("the"):]
		finding.Related = append(finding.Related, see(settings.DefaultSpan, "made the default here")...)
	}
	pass.Report(finding)
}
