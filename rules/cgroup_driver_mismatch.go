package rules

import (
	"cmp"
	"fmt"
	"strings"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/kube"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
	"ctrdlint/merge/source"
)

var cgroupDriverMismatch = &lint.Rule{
	ID:       "cgroup-driver-mismatch",
	Severity: lint.Error,
	Summary:  "A runtime's cgroup driver is not the kubelet's",
	Explanation: "If the kubelet uses cgroupfs and runc systemd, no sandbox starts. The other way round, " +
		"containers run outside their Pod's cgroup. From Kubernetes 1.31 on containerd 2.x the kubelet ignores its " +
		"own cgroupDriver and takes the driver of the default handler, so only a second handler can differ. A " +
		"handler that is not the default is a warning if there are no manifests, and a note if none of them uses " +
		"it. The rule needs the kubelet's files. A WebAssembly shim without `SystemdCgroup` is a note.",
	Avoid: `# The kubelet has cgroupDriver: systemd.
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = { SystemdCgroup = false }`,
	Prefer: `[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = { SystemdCgroup = true }`,
	Releases:  "all",
	LinuxOnly: true,
	Symptoms:  []lint.Symptom{symptom.SandboxRestarts, symptom.BadCgroupPath},
	Run:       checkCgroupDriverMismatch,
}

func checkCgroupDriverMismatch(pass *lint.Pass) {
	if kubeletOf(pass).Found.IsZero() {
		return
	}
	driver, known := kubeletDriverOf(pass)
	if !known {
		return
	}
	used, manifests := map[string]bool{settingsOf(pass).DefaultName: true}, manifestsOf(pass)
	for _, w := range manifests.Workloads {
		if runtime, found := manifests.RuntimeOf(w, settingsOf(pass)); found && fitOf(pass, w) != kube.Elsewhere {
			used[runtime.Name] = true
		}
	}
	for _, runtime := range settingsOf(pass).Runtimes {
		if !runtime.IsRunc() || kube.DriverOf(runtime) == driver.name ||
			!used[runtime.Name] && runtime.Table.Span().IsZero() {
			continue
		}
		finding := driverMismatch(pass, runtime, driver)
		if !used[runtime.Name] && len(manifests.Workloads) > 0 {
			finding.Severity = lint.Note
		} else if !used[runtime.Name] || driver.assumed {
			finding.Severity = lint.Warning
		}
		// Under the cgroupfs driver the Pod starts, in the wrong cgroup.
		finding.Pod = atHandler
		finding.Pod.Stops = finding.Severity == 0 && kube.DriverOf(runtime) == kube.Systemd
		pass.Report(finding)
	}
	if driver.name == kube.Systemd {
		reportWasmShims(pass)
	}
}

// reportWasmShims covers the shims built on runwasi, which take the same option as runc's.
func reportWasmShims(pass *lint.Pass) {
	for _, runtime := range settingsOf(pass).Runtimes {
		isWasm := strings.Contains(runtime.Type(), ".spin") || strings.Contains(runtime.Type(), ".wasm")
		if option := runtime.SystemdCgroup(); isWasm && !option.Bool() {
			pass.Report(lint.Finding{
				Severity: lint.Note, Subject: runtime.Name, Span: placeOf(option, runtime.Table.Get("runtime_type")),
				Message: fmt.Sprintf("the runtime %q lacks SystemdCgroup, so its Pods may run outside the kubelet's cgroups",
					runtime.Name),
				Help:  "set SystemdCgroup = true in its options, if its shim supports that",
				Lacks: below(runtime.Table, "options", "SystemdCgroup"),
			})
		}
	}
}

// kubeletDriver is the cgroup driver that the kubelet uses, and where it comes from.
type kubeletDriver struct {
	name, origin string
	span         source.Span
	assumed      bool
}

func kubeletDriverOf(pass *lint.Pass) (kubeletDriver, bool) {
	kubelet := kubeletOf(pass)
	switch own := kubelet.CgroupDriver; {
	case kubelet.Enabled(kube.DriverFromCRI) && has(pass, profile.ReportsCgroupDriver):
		runtime, found := kube.ReportingRuntime(settingsOf(pass))
		option, origin := runtime.SystemdCgroup(), fmt.Sprintf(", which it takes from the runtime %q", runtime.Name)
		return kubeletDriver{kube.DriverOf(runtime), origin, option.Span(), false}, found && !option.HasPlaceholder()
	case own.Text != "":
		return kubeletDriver{own.Text, "", own.Span, false}, !own.IsPlaceholder()
	case kubelet.ConfigKnown:
		return kubeletDriver{kube.Cgroupfs, " by default", kubelet.Found, !kubelet.FlagsKnown}, true
	default:
		writesSystemd := kubelet.Layout == kube.Kubeadm || kubelet.Layout == kube.EKS
		origin := fmt.Sprintf(", assuming what %s writes", kubelet.Layout)
		return kubeletDriver{kube.Systemd, origin, kubelet.Found, true}, writesSystemd
	}
}

func driverMismatch(pass *lint.Pass, runtime cri.Runtime, driver kubeletDriver) lint.Finding {
	effect := "its containers run outside their Pod's cgroup"
	if runtime.SystemdCgroup().Bool() {
		effect = "its sandboxes fail"
	}
	span := cmp.Or(runtime.SystemdCgroup().Span(), runtime.Table.Get("options").Span(), runtime.Table.Span(), driver.span)
	finding := lint.Finding{
		Message: fmt.Sprintf("the runtime %q uses %s and the kubelet %s%s, so %s", runtime.Name, kube.DriverOf(runtime),
			driver.name, driver.origin, effect),
		Help: "use systemd throughout: `SystemdCgroup = true` in the options of every runc runtime, and " +
			"`cgroupDriver: systemd` for the kubelet",
		Span: span, Subject: runtime.Name, Lacks: lacking(runtime.SystemdCgroup()),
	}
	if driver.span != span {
		finding.Related = see(driver.span, "the kubelet's driver comes from here")
	}
	if gate := kubeletOf(pass).Gates[kube.DriverFromCRI.Name]; gate.IsOff() &&
		!kubeletOf(pass).Enabled(kube.DriverFromCRI) {
		finding.Related = append(finding.Related, see(gate.Span, "this stops the kubelet from asking containerd")...)
	}
	if runtime.SystemdCgroup().Span().IsZero() && runtime.Table.Span() != span {
		finding.Related = append(finding.Related, see(runtime.Table.Span(), "this runtime does not set SystemdCgroup")...)
	}
	if span == driver.span && len(pass.Result.Files) > 0 {
		main := pass.Result.Files[0].Source
		finding.Related = append(finding.Related, see(main.Line(1), "containerd's config, which does not set SystemdCgroup")...)
	}
	if runtime.Table.Span().IsZero() && has(pass, profile.ReplacesPlugins) {
		finding.Help += fmt.Sprintf("; on 1.x a runtime's table also needs runtime_type = %q", profile.RuncType)
	}
	return finding
}
