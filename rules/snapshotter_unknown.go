package rules

import (
	"cmp"
	"slices"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var snapshotterUnknown = &lint.Rule{
	ID:       "snapshotter-unknown",
	Severity: lint.Error,
	Summary:  "A snapshotter is unknown, disabled or not set up",
	Explanation: "For CRI's own snapshotter, CRI does not start. For one runtime's, the pods of that runtime fail. " +
		"Whether the host can run btrfs, zfs or erofs is not judged.",
	Avoid:    "[plugins.\"io.containerd.cri.v1.images\"]\nsnapshotter = \"overlay2\"",
	Prefer:   "[plugins.\"io.containerd.cri.v1.images\"]\nsnapshotter = \"overlayfs\"",
	Releases: "all",
	Run: func(pass *lint.Pass) {
		if !usesCRI(pass) {
			return
		}
		settings := settingsOf(pass)
		main := settings.Snapshotter()
		if finding, bad := checkSnapshotter(pass, main, ""); bad && (main.Text() != "" || !has(pass, profile.DefaultsEmptySnapshotter)) {
			failPlugin(pass, criPart(pass, keys.Images), finding)
		}
		for _, own := range runtimeSnapshotters(pass) {
			if finding, bad := checkSnapshotter(pass, own, ", so the pods of that runtime fail"); bad && own.Text() != main.Text() {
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
		if own := table.Get("snapshotter"); own.Text() != "" {
			named = append(named, own)
		}
	}
	return named
}

func checkSnapshotter(pass *lint.Pass, name *merge.Value, effect string) (lint.Finding, bool) {
	absent := absentSnapshotter(pass, name.Text())
	if !absent.exists() {
		return lint.Finding{}, false
	}
	finding := about(pass, name, absent.why+effect, absent.help)
	if finding.Span = cmp.Or(finding.Span, absent.cause); finding.Span != absent.cause {
		finding.Related = see(absent.cause, "the cause")
	}
	return finding, true
}
