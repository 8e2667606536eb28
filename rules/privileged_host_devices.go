package rules

import (
	"fmt"
	"strings"

	"ctrdlint/lint"
)

var privilegedHostDevices = &lint.Rule{
	ID:       "privileged-host-devices",
	Severity: lint.Warning,
	Summary:  "A privileged container in a virtual machine gets the host's devices",
	Explanation: "containerd passes every device of the host to a privileged container, unless its runtime has " +
		"`privileged_without_host_devices`. Kata Containers then plugs them into the guest, which fails or breaks " +
		"the isolation.",
	Avoid: `[plugins."io.containerd.cri.v1.runtime".containerd.runtimes.kata]
runtime_type = "io.containerd.kata.v2"`,
	Prefer: `[plugins."io.containerd.cri.v1.runtime".containerd.runtimes.kata]
runtime_type = "io.containerd.kata.v2"
privileged_without_host_devices = true`,
	Releases:  "all",
	LinuxOnly: true,
	Run:       checkPrivilegedHostDevices,
}

func checkPrivilegedHostDevices(pass *lint.Pass) {
	const key = "privileged_without_host_devices"
	manifests := manifestsOf(pass)
	for _, w := range manifests.Workloads {
		runtime, _ := manifests.RuntimeOf(w, settingsOf(pass))
		without := runtime.Table.Get(key)
		if !strings.Contains(runtime.Type(), "kata") || without.Bool() {
			continue
		}
		for _, container := range w.Containers {
			if container.Privileged.On {
				reportOnNode(pass, fitOf(pass, w), lint.Finding{
					Message: fmt.Sprintf("container %s of %s gets every device of the host plugged into its virtual machine",
						container.Name, w),
					Help: fmt.Sprintf("set %s = true for the runtime %q", key, runtime.Name),
					Span: container.Privileged.Span, Subject: podSubject(w, container.Name),
					Related: see(placeOf(without, runtime.Table), "the runtime"), Pod: lint.PodEffect{Step: lint.CreateContainer},
					Lacks: lacking(without), Follows: lostTo(pass, without),
				})
			}
		}
	}
}
