package rules

import (
	"fmt"
	"slices"

	"ctrdlint/internal/profile"
	"ctrdlint/lint"
)

var snapshotterRootMissing = &lint.Rule{
	ID:       "snapshotter-root-missing",
	Severity: lint.Note,
	Summary:  "CRI's proxy snapshotter exports no root",
	Explanation: "CRI tells the kubelet where images lie. For a proxy with no `exports.root` it names a folder of " +
		"its own under `root`. If the proxy keeps them elsewhere, image garbage collection and ephemeral storage " +
		"limits stop working.",
	Avoid: `[proxy_plugins.soci]
type = "snapshot"
address = "/run/soci.sock"`,
	Prefer: `[proxy_plugins.soci]
type = "snapshot"
address = "/run/soci.sock"
exports = { root = "/var/lib/soci" }`,
	Releases:  "1.7.16+",
	LinuxOnly: true,
	Run:       checkSnapshotterRootMissing,
}

func checkSnapshotterRootMissing(pass *lint.Pass) {
	name := settingsOf(pass).Snapshotter()
	if !usesCRI(pass) || !has(pass, profile.UsesExportedRoot) ||
		!slices.Contains(proxiesOf(pass, "snapshot"), name.Text()) {
		return
	}
	proxy := pass.Result.Config.Get("proxy_plugins", name.Text())
	if proxy.Get("exports", "root").Text() == "" {
		pass.Report(lint.Finding{
			Message: fmt.Sprintf("the snapshotter %q exports no root, so the kubelet may watch the wrong folder for images",
				name.Text()),
			Help: "set exports.root to the folder in which the snapshotter keeps its data",
			Span: proxy.Span(), Subject: name.Text(), Related: see(name.Span(), "CRI uses it"),
			Lacks: below(proxy, "exports", "root"),
		})
	}
}
