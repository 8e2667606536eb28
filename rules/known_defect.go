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
	Summary:  "The configuration may run into a known bug",
	Explanation: "The files show the trigger, and cannot show whether it is pulled. A `sandbox` proxy plugin meets the defect of the gRPC " +
		"sandbox controller only if its address leads to an affected containerd. Defects that the files do decide have rules of their own. " +
		"`ctrdlint releases RELEASE` lists them all.",
	Avoid:    "# On 2.1.0 to 2.1.4\n[plugins.\"io.containerd.transfer.v1.local\"]\nconcurrent_layer_fetch_buffer = 8388608",
	Prefer:   "# Or upgrade to 2.1.5\n[plugins.\"io.containerd.transfer.v1.local\"]\nconcurrent_layer_fetch_buffer = 0",
	Releases: "as listed",
	Run: func(pass *lint.Pass) {
		settings := settingsOf(pass)
		report := func(defect profile.Defect, span source.Span, condition string) {
			if !span.IsZero() {
				pass.Report(lint.Finding{Message: condition + defect.Summary, Span: span, Subject: defect.ID, Help: "fixed in " + defect.Fixed + "; see " + defect.Link})
			}
		}
		// The server behind the proxy decides, and the files do not show its release.
		if proxies, defect := proxiesOf(pass, "sandbox"), profile.SandboxControllerService; len(proxies) > 0 {
			report(defect, pass.Result.Config.Get("proxy_plugins", proxies[0]).Span(), "if this address leads to containerd "+string(defect.Affected)+", ")
		}
		if defect := profile.IgnoredRanges; has(pass, defect.Affected) {
			const name = "concurrent_layer_fetch_buffer"
			report(defect, placeOfSet(settings.Get(keys.Images, name), settings.Get(keys.Transfer, name)), "")
		}
		if defect := profile.RuntimeSnapshotterLabels; has(pass, defect.Affected) {
			for _, own := range runtimeSnapshotters(pass) {
				if own.Text() != settings.Snapshotter().Text() && slices.Contains(proxiesOf(pass, "snapshot"), own.Text()) {
					report(defect, own.Span(), "")
					break
				}
			}
		}
		if defect := profile.SandboxImageAuth; has(pass, defect.Affected) && pullerOf(pass).ConfigPath.Text() != "" {
			if image, err := registry.ParseImage(settings.SandboxImage().Text()); err == nil {
				report(defect, settings.Registry().Get("configs", image.Domain, "auth").Span(), "")
			}
		}
	},
}
