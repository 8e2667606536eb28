package rules

import (
	"ctrdlint/internal/boot"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/remedy"
	"ctrdlint/internal/suggest"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

var snapshotterUnknown = &lint.Rule{
	ID:       "snapshotter-unknown",
	Severity: lint.Error,
	Summary:  "A snapshotter is unknown, disabled or not set up",
	Explanation: "If it is CRI's own snapshotter, CRI does not start. If only one runtime uses it, the pods of that " +
		"runtime fail. On 1.7 a proxy snapshotter needs an absolute address. Whether the host can run btrfs, zfs or erofs " +
		"is not judged.",
	Avoid: `[plugins."io.containerd.cri.v1.images"]
snapshotter = "overlay2"`,
	Prefer: `[plugins."io.containerd.cri.v1.images"]
snapshotter = "overlayfs"`,
	Releases:  "all",
	LinuxOnly: true,
	Symptoms:  []lint.Symptom{symptom.NoSnapshotter, symptom.NoCRIService, symptom.RuntimeNotRunning},
	Run: func(pass *lint.Pass) {
		for _, failure := range pass.Start.FailuresOf(boot.Snapshotter) {
			pass.Report(snapshotterFinding(pass, failure))
		}
		if !usesCRI(pass) {
			return
		}
		for _, own := range runtimeSnapshotters(pass) {
			failure, fails := pass.Start.CheckSnapshotter(own)
			if fails && own.Text() != settingsOf(pass).Snapshotter().Text() {
				finding := snapshotterFinding(pass, failure)
				finding.Message += ", so the pods of that runtime fail"
				finding.Pod = lint.PodEffect{Step: lint.RunPodSandbox, Reach: lint.HandlerPods, Stops: true}
				pass.Report(finding)
			}
		}
	},
}

// snapshotterFinding words a failure, and fixes a name that can only mean the default snapshotter. Any other choice
// would change where the node keeps its images.
func snapshotterFinding(pass *lint.Pass, failure boot.Failure) lint.Finding {
	const meant = "overlayfs"
	finding, name := findingOf(pass, failure), failure.Value.Text()
	if _, isTypo := suggest.Closest(name, []string{meant}); name != meant && (isTypo || name == "overlay" || name == "overlay2") {
		finding.Fixes = remedy.Set(failure.Value.Key(), meant)
	}
	return finding
}

// runtimeSnapshotters returns the snapshotters that single runtimes ask for.
func runtimeSnapshotters(pass *lint.Pass) []*merge.Value {
	var tables []*merge.Value
	for _, runtime := range settingsOf(pass).Runtimes {
		tables = append(tables, runtime.Table)
	}
	tables = append(tables, settingsOf(pass).Get(keys.Images, "runtime_platforms").Members()...)
	var named []*merge.Value
	seen := map[source.Span]bool{}
	for _, table := range tables {
		own := table.Get("snapshotter")
		// Migration copies a runtime's snapshotter to runtime_platforms, so one line may give two values.
		if own.Text() != "" && !seen[own.Span()] {
			seen[own.Span()] = true
			named = append(named, own)
		}
	}
	return named
}
