package distro

import (
	"fmt"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/internal/syntax/yamldoc"
	"ctrdlint/internal/text"
	"ctrdlint/merge"
)

// kindPatches holds a cluster's patches, to which kind itself gives no path.
const kindPatches = "/kind/containerdConfigPatches"

// skippingKind is the first kind that skips a patch for another config version.
var skippingKind = profile.Version{Minor: 32}

// kindCluster reads a kind Cluster.
func (f *finder) kindCluster(cluster yamldoc.Node) {
	patches, jsonPatches := cluster.Get("containerdConfigPatches"), cluster.Get("containerdConfigPatchesJSON6902")
	if patches.Text() == "" && len(patches.Items())+len(jsonPatches.Items()) == 0 {
		return
	}
	f.add(f.unique(kind+" "+cluster.Get("name").Text()), kind, func(node *plan.Machine) {
		for _, earlier := range filesIn(node, kindPatches) { // A script may make several clusters.
			node.Remove(earlier, patches.Span())
		}
		for i, patch := range patches.Items() {
			node.Write(fmt.Sprintf("%s/%03d.toml", kindPatches, i), patch.Content(), patch.Span())
		}
		if patches.Text() != "" {
			node.MarkNotChecked(patches.Span(), "containerdConfigPatches is not a list here")
		}
		if len(jsonPatches.Items()) > 0 {
			node.MarkNotChecked(jsonPatches.Span(), "kind's JSON patches are not simulated")
		}
	})
}

func startKind(node *plan.Machine) {
	patches := filesIn(node, kindPatches)
	place := placeOf(node, patches...)
	if !kindImageHistory.pin(node, "kind's node image", place).IsZero() {
		node.Assume("the node image is the first one that kind built under its tag; a later one has a newer containerd")
	}
	stated := kindHistory.pin(node, "the default node image of kind", place)
	method := nodefs.JoinMethod{Tool: kind, Dialect: tomldoc.V1, ViaJSON: true}
	method.SkipsOtherVersions = stated.IsZero() || versionOf(stated.Text()).Compare(skippingKind) >= 0
	if !node.Exists(merge.DefaultConfig) {
		generate(node, merge.DefaultConfig, kindBase())
		node.Assume("kind applies the patches to the config of its own node image")
	}
	layOver(node, merge.DefaultConfig, method, patches)
}

func kindBase() text.Text {
	base := builtin(
		"version = 2",
		`proxy_plugins.fuse-overlayfs = { type = "snapshot", address = "/run/containerd-fuse-overlayfs.sock" }`,
		"[CRI]", "restrict_oom_score_adj = false", `sandbox_image = "registry.k8s.io/pause:3.10"`,
		"[CRI.containerd]", `default_runtime_name = "runc"`, "discard_unpacked_layers = true",
		`snapshotter = "overlayfs"`,
	)
	for _, handler := range []string{"runc", "test-handler"} {
		base = append(base, builtin(
			"[CRI.containerd.runtimes."+handler+"]", `base_runtime_spec = "/etc/containerd/cri-base.json"`,
			`runtime_type = "`+profile.RuncType+`"`, "options.SystemdCgroup = true",
		)...)
	}
	return base
}
