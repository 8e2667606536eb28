package rules

import (
	"cmp"
	"strings"

	"ctrdlint/internal/kube"
	"ctrdlint/lint"
	"ctrdlint/merge/source"
)

var kubeletCgroupV1 = &lint.Rule{
	ID:       "kubelet-cgroup-v1",
	Severity: lint.Warning,
	Summary:  "The node boots with cgroup v1, which the kubelet refuses",
	Explanation: "From Kubernetes 1.35 `failCgroupV1` defaults to true, and the kubelet exits on a cgroup v1 host. " +
		"The rule looks for `systemd.unified_cgroup_hierarchy=0` in /etc/default/grub and /etc/kernel/cmdline.",
	Avoid:         `GRUB_CMDLINE_LINUX="systemd.unified_cgroup_hierarchy=0"`,
	Prefer:        `GRUB_CMDLINE_LINUX=""`,
	Syntax:        "sh",
	Releases:      "all",
	LinuxOnly:     true,
	RunsOnPartial: true,
	Run:           checkKubeletCgroupV1,
}

func checkKubeletCgroupV1(pass *lint.Pass) {
	kubelet := kubeletOf(pass)
	byDefault := kubelet.MinorStated && kubelet.Minor >= kube.CgroupV1Refused && kubelet.ConfigKnown
	if !kubelet.FailCgroupV1.On && (!byDefault || kubelet.FailCgroupV1.IsOff()) {
		return
	}
	files := filesOf(pass)
	for _, name := range []string{"/etc/default/grub", "/etc/kernel/cmdline"} {
		if span := cgroupV1Argument(files.Read(name)); !span.IsZero() {
			reportPods(pass, atNodeStart, lint.Finding{
				Severity: lint.Warning,
				Message:  "the kubelet will not start: this boots the node with cgroup v1, and failCgroupV1 is on",
				Help:     "remove the argument, or set `failCgroupV1: false` for the kubelet",
				Span:     span, Subject: "cgroup v1",
				Related: see(cmp.Or(kubelet.FailCgroupV1.Span, kubelet.Found), "the kubelet's configuration"),
			})
		}
	}
	pass.Fail(files.Err)
}

// cgroupV1Argument returns the line that last chooses a cgroup hierarchy, if it chooses version 1.
func cgroupV1Argument(file *source.File) (span source.Span) {
	if file == nil {
		return span
	}
	for i, line := range strings.Split(string(file.Data), "\n") {
		line, _, _ = strings.Cut(line, "#")
		if _, value, found := strings.Cut(line, "systemd.unified_cgroup_hierarchy="); found {
			span = source.Span{}
			if strings.IndexAny(value, "0fn") == 0 {
				span = file.Line(i + 1)
			}
		}
	}
	return span
}
