package rules

import (
	"ctrdlint/internal/keys"
	"ctrdlint/lint"
)

var discardedLayers = &lint.Rule{
	ID:       "discarded-layers",
	Severity: lint.Note,
	Summary:  "Layers are discarded although a second snapshotter needs them",
	Explanation: "With `discard_unpacked_layers`, an image that was pulled for one snapshotter has no layers left " +
		"to unpack into another, and a pod of the other runtime fails on it.",
	Avoid: `# While one runtime has a snapshotter of its own
[plugins."io.containerd.grpc.v1.cri".containerd]
discard_unpacked_layers = true`,
	Prefer:   "[plugins.\"io.containerd.grpc.v1.cri\".containerd]\ndiscard_unpacked_layers = false",
	Releases: "1.7+",
	Run: func(pass *lint.Pass) {
		settings := settingsOf(pass)
		discard := settings.Get(keys.Images, "discard_unpacked_layers")
		if !discard.Bool() || !usesCRI(pass) {
			return
		}
		for _, own := range runtimeSnapshotters(pass) {
			if own.Text() != settings.Snapshotter().Text() {
				finding := about(pass, discard, "leaves no layers to unpack into a second snapshotter",
					"set it to false while runtimes with different snapshotters share images")
				finding.Related = see(own.Span(), "the second snapshotter")
				pass.Report(finding)
				return
			}
		}
	},
}
