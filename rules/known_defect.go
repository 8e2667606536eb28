package rules

import (
	"slices"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/registry"
	"ctrdlint/lint"
	"ctrdlint/merge/source"
)

var knownDefect = &lint.Rule{
	ID:       "known-defect",
	Severity: lint.Note,
	Summary:  "The config may run into a known bug",
	Explanation: "The config has a setting that a known bug needs, but the files cannot show whether the bug strikes. " +
		"A `sandbox` proxy plugin meets the defect of the gRPC sandbox controller only if its address leads to an " +
		"affected containerd. " +
		"Bugs that are certain have rules of their own. " +
		"`ctrdlint releases RELEASE` lists them all.",
	Avoid: `# On 2.1.0 to 2.1.4
[plugins."io.containerd.transfer.v1.local"]
concurrent_layer_fetch_buffer = 8388608`,
	Prefer: `# Or upgrade to 2.1.5
[plugins."io.containerd.transfer.v1.local"]
concurrent_layer_fetch_buffer = 0`,
	Releases: "as listed",
	Run: func(pass *lint.Pass) {
		settings := settingsOf(pass)
		// The server behind the proxy decides, and the files do not show its release.
		proxies := proxiesOf(pass, "sandbox")
		if len(proxies) > 0 {
			defect := profile.SandboxControllerService
			condition := "if this address leads to containerd " + string(defect.Affected) + ", "
			reportDefect(pass, defect, pass.Result.Config.Get("proxy_plugins", proxies[0]).Span(), condition)
		}
		if has(pass, profile.IgnoredRanges.Affected) {
			const name = "concurrent_layer_fetch_buffer"
			place := placeOfSet(settings.Get(keys.Images, name), settings.Get(keys.Transfer, name))
			reportDefect(pass, profile.IgnoredRanges, place, "")
		}
		if has(pass, profile.RuntimeSnapshotterLabels.Affected) {
			reportDefect(pass, profile.RuntimeSnapshotterLabels, placeOfSecondRemoteSnapshotter(pass), "")
		}
		if has(pass, profile.SandboxImageAuth.Affected) && pullerOf(pass).ConfigPath.Text() != "" {
			image, err := registry.ParseImage(settings.SandboxImage().Text())
			if err == nil {
				auth := settings.Registry().Get("configs", image.Domain, "auth")
				reportDefect(pass, profile.SandboxImageAuth, auth.Span(), "")
			}
		}
	},
}

// reportDefect reports a defect at its trigger, if the config has one.
func reportDefect(pass *lint.Pass, defect profile.Defect, trigger source.Span, condition string) {
	if !trigger.IsZero() {
		pass.Report(lint.Finding{
			Message: condition + defect.Summary, Help: "it is fixed in " + defect.Fixed + "; see " + defect.Link,
			Span: trigger, Subject: defect.ID,
		})
	}
}

func placeOfSecondRemoteSnapshotter(pass *lint.Pass) source.Span {
	for _, own := range runtimeSnapshotters(pass) {
		isRemote := slices.Contains(proxiesOf(pass, "snapshot"), own.Text())
		if isRemote && own.Text() != settingsOf(pass).Snapshotter().Text() {
			return own.Span()
		}
	}
	return source.Span{}
}
