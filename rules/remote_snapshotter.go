package rules

import (
	"slices"
	"strings"

	"ctrdlint/internal/keys"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var remoteSnapshotter = &lint.Rule{
	ID:       "remote-snapshotter",
	Severity: lint.Note,
	Summary:  "A proxy snapshotter does not get the image's annotations",
	Explanation: "Snapshotters that fetch layers themselves, such as stargz, nydus and soci, learn the image from " +
		"labels that local pull passes only with `disable_snapshot_annotations = false`. The files cannot show " +
		"whether a proxy is of that kind.",
	Avoid: `[proxy_plugins.stargz]
type = "snapshot"
address = "/run/stargz.sock"

[plugins."io.containerd.cri.v1.images"]
snapshotter = "stargz"`,
	Prefer: `[proxy_plugins.stargz]
type = "snapshot"
address = "/run/stargz.sock"

[plugins."io.containerd.cri.v1.images"]
snapshotter = "stargz"
disable_snapshot_annotations = false`,
	Releases: "all",
	Run: func(pass *lint.Pass) {
		settings := settingsOf(pass)
		off, proxies := settings.Get(keys.Images, "disable_snapshot_annotations"), proxiesOf(pass, "snapshot")
		if len(proxies) == 0 || !off.Bool() || !usesCRI(pass) || pullerOf(pass).Transfer {
			return
		}
		for _, name := range append([]*merge.Value{settings.Snapshotter()}, runtimeSnapshotters(pass)...) {
			if slices.Contains(proxies, name.Text()) && !strings.Contains(name.Text(), "overlayfs") {
				finding := about(pass, name, "is a proxy, and gets no snapshot annotations",
					"if it fetches layers itself, set disable_snapshot_annotations = false")
				finding.Related = see(off.Span(), "switched off here")
				finding.Lacks, finding.Follows = lacking(off), lostTo(pass, off)
				pass.Report(finding)
				return
			}
		}
	},
}
