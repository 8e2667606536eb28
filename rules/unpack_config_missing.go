package rules

import (
	"fmt"
	"slices"
	"strings"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/remedy"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var unpackConfigMissing = &lint.Rule{
	ID:       "unpack-config-missing",
	Severity: lint.Error,
	Summary:  "Transfer pull cannot unpack into the snapshotter in use",
	Explanation: "The transfer service unpacks only into the snapshotters of its `unpack_config`, by default " +
		"overlayfs. A written list replaces the default. With any other snapshotter, every pull fails with `no " +
		"unpack platforms defined`. With a runtime's own snapshotter only the pull of the sandbox image does, " +
		"which is a warning.",
	Avoid: "[plugins.\"io.containerd.cri.v1.images\"]\nsnapshotter = \"native\"",
	Prefer: `[plugins."io.containerd.cri.v1.images"]
snapshotter = "native"

[[plugins."io.containerd.transfer.v1.local".unpack_config]]
platform = "linux/amd64"
snapshotter = "native"`,
	Releases:  "2.1+",
	LinuxOnly: true,
	Symptoms:  []lint.Symptom{symptom.NoUnpackPlatform},
	Fixes:     remedy.By(remedy.AddUnpackEntries),
	Run: func(pass *lint.Pass) {
		settings := settingsOf(pass)
		list := settings.Get(keys.Transfer, "unpack_config")
		if !usesCRI(pass) || !pullerOf(pass).Transfer || list == nil {
			return
		}
		served := map[string]bool{"overlayfs": list.Span().IsZero(), "erofs": list.Span().IsZero() &&
			has(pass, profile.UnpacksErofsByDefault)}
		for _, entry := range list.Members() {
			if entry.Get("snapshotter").HasPlaceholder() {
				return
			}
			served[entry.Get("snapshotter").Text()] = true
		}
		for _, name := range append([]*merge.Value{settings.Snapshotter()}, runtimeSnapshotters(pass)...) {
			if served[name.Text()] || name == nil || !pass.Start.HasSnapshotter(name.Text()) ||
				!pullsInto(pass, name) {
				continue
			}
			served[name.Text()] = name == settings.Snapshotter()
			finding := about(pass, name, "has no entry in the transfer plugin's unpack_config, so its pulls fail",
				fmt.Sprintf("add a [[%s]] with platform and snapshotter = %q%s", list.Key(), name.Text(), orLocalPull(pass)))
			finding.Pod = lint.PodEffect{Step: lint.RunPodSandbox, Reach: lint.HandlerPods, Stops: true}
			if name != settings.Snapshotter() {
				finding.Severity = lint.Warning
				finding.Message = strings.TrimSuffix(finding.Message, "pulls fail") +
					"sandboxes fail until the node has the sandbox image"
			}
			finding.Span, finding.Lacks = placeOf(name, list), lacking(list)
			if finding.Span != list.Span() {
				finding.Related = see(list.Span(), "the unpack_config list")
			}
			pass.Report(finding)
		}
	},
}

// pullsInto reports whether this release unpacks a pulled image into the snapshotter that a key names.
func pullsInto(pass *lint.Pass, name *merge.Value) bool {
	switch {
	case name.Key()[1] == keys.Runtime:
		return has(pass, profile.PullsWithRuntimeSnapshotter)
	case slices.Contains(name.Key(), "runtime_platforms"):
		return has(pass, profile.PullsWithPlatformSnapshotter)
	default:
		return true
	}
}
