package rules

import (
	"fmt"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var unpackConfigMissing = &lint.Rule{
	ID:       "unpack-config-missing",
	Severity: lint.Error,
	Summary:  "Transfer pull cannot unpack into the snapshotter in use",
	Explanation: "The transfer service unpacks only into the snapshotters of its `unpack_config`, by default overlayfs. A written list replaces " +
		"the default. With any other snapshotter, every pull fails with `no unpack platforms defined`.",
	Avoid: "[plugins.\"io.containerd.cri.v1.images\"]\nsnapshotter = \"native\"",
	Prefer: "[plugins.\"io.containerd.cri.v1.images\"]\nsnapshotter = \"native\"\n\n" +
		"[[plugins.\"io.containerd.transfer.v1.local\".unpack_config]]\nplatform = \"linux/amd64\"\nsnapshotter = \"native\"",
	Releases: "2.1+",
	Run: func(pass *lint.Pass) {
		settings := settingsOf(pass)
		list := settings.Get(keys.Transfer, "unpack_config")
		if !usesCRI(pass) || !pullerOf(pass).Transfer || list == nil {
			return
		}
		served := map[string]bool{"overlayfs": list.Span().IsZero(), "erofs": list.Span().IsZero() && has(pass, profile.UnpacksErofsByDefault)}
		for _, entry := range list.Members() {
			if entry.Get("snapshotter").HasPlaceholder() {
				return
			}
			served[entry.Get("snapshotter").Text()] = true
		}
		for _, name := range append([]*merge.Value{settings.Snapshotter()}, runtimeSnapshotters(pass)...) {
			if served[name.Text()] || !isKnown(name) || absentSnapshotter(pass, name.Text()).exists() ||
				name.Key()[1] == keys.Runtime && !has(pass, profile.PullsWithRuntimeSnapshotter) {
				continue
			}
			served[name.Text()] = true
			finding := about(pass, name, "has no entry in the transfer plugin's unpack_config, so its pulls fail",
				fmt.Sprintf("add a [[%s]] with platform and snapshotter = %q, or set use_local_image_pull = true", list.Key(), name.Text()))
			if finding.Span = placeOf(name, list); finding.Span != list.Span() {
				finding.Related = see(list.Span(), "the list")
			}
			pass.Report(finding)
		}
	},
}
