package rules

import (
	"slices"

	"ctrdlint/internal/boot"
	"ctrdlint/internal/keys"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var snapshotterUnknown = &lint.Rule{
	ID:       "snapshotter-unknown",
	Severity: lint.Error,
	Summary:  "A snapshotter is unknown, disabled or not set up",
	Explanation: "For CRI's own snapshotter, CRI does not start. For one runtime's, the pods of that runtime " +
		"fail. On 1.7 a proxy snapshotter needs an absolute address. Whether the host can run btrfs, zfs or erofs " +
		"is not judged.",
	Avoid: `[plugins."io.containerd.cri.v1.images"]
snapshotter = "overlay2"`,
	Prefer: `[plugins."io.containerd.cri.v1.images"]
snapshotter = "overlayfs"`,
	Releases: "all",
	Run: func(pass *lint.Pass) {
		reportFailures(pass, boot.Snapshotter)
		if !usesCRI(pass) {
			return
		}
		for _, own := range runtimeSnapshotters(pass) {
			failure, fails := pass.Start.CheckSnapshotter(own)
			if fails && own.Text() != settingsOf(pass).Snapshotter().Text() {
				finding := findingOf(pass, failure)
				finding.Message += ", so the pods of that runtime fail"
				finding.Pod = lint.PodEffect{Step: lint.RunPodSandbox, Reach: lint.HandlerPods, Stops: true}
				pass.Report(finding)
			}
		}
	},
}

// runtimeSnapshotters returns the snapshotters that single runtimes ask for.
func runtimeSnapshotters(pass *lint.Pass) []*merge.Value {
	var named []*merge.Value
	tables := slices.Clone(settingsOf(pass).Get(keys.Images, "runtime_platforms").Members())
	for _, runtime := range settingsOf(pass).Runtimes {
		tables = append(tables, runtime.Table)
	}
	for _, table := range tables {
		own := table.Get("snapshotter")
		if own.Text() != "" {
			named = append(named, own)
		}
	}
	return named
}
