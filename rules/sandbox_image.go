package rules

import (
	"fmt"
	"strings"

	"ctrdlint/internal/profile"
	"ctrdlint/internal/registry"
	"ctrdlint/internal/remedy"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
)

var sandboxImage = &lint.Rule{
	ID:       "sandbox-image",
	Severity: lint.Error,
	Summary:  "The sandbox image is invalid, or not written in its normal form",
	Explanation: "No pod starts with an invalid reference. A word in capitals, which a script may replace, is only a " +
		"note unless `--complete` is given. The normal form has a registry and either a tag or a " +
		"digest. On 2.3.0 to 2.3.3 no pod starts with any other form. On the rest of 2.x such an image is not pinned, " +
		"so the kubelet may collect it; that is a note.",
	Avoid:    "[plugins.\"io.containerd.cri.v1.images\".pinned_images]\nsandbox = \"example/pause\"",
	Prefer:   "[plugins.\"io.containerd.cri.v1.images\".pinned_images]\nsandbox = \"docker.io/example/pause:3.10\"",
	Releases: "all",
	Symptoms: []lint.Symptom{symptom.NoSandboxImage},
	Run: func(pass *lint.Pass) {
		value := settingsOf(pass).SandboxImage()
		if !usesCRI(pass) || value.Span().IsZero() || value.Text() == "" && has(pass, profile.DefaultsEmptySandboxImage) {
			return
		}
		image, err := registry.ParseImage(value.Text())
		if err != nil && isMarker(value.Text()) && !pass.Target.Complete {
			finding := about(pass, value, "looks like a marker that a script replaces; as it stands, no pod starts",
				"check the file that the script leaves")
			finding.Severity = lint.Note
			pass.Report(finding)
			return
		}
		if err != nil {
			reportPods(pass, atEverySandbox, about(pass, value, "is not a valid image reference, so no pod starts",
				`write it like "registry.k8s.io/pause:3.10", in lower case and with no scheme`))
			return
		}
		help := fmt.Sprintf("write %q", image.Normal())
		if image.Tag != "" && image.Digest != "" {
			help = fmt.Sprintf("write the tag only, %q, or the digest only, %q", image.Name+":"+image.Tag, image.Normal())
		}
		finding := about(pass, value, "is not in its normal form, so ", help)
		finding.Fixes = remedy.Set(value.Key(), image.Normal())
		switch defect := profile.SandboxImageLookup; {
		case image.Written == image.Normal():
			return
		case has(pass, defect.Affected):
			finding.Message += "no pod starts on this release"
			finding.Help += "; or upgrade to " + defect.Fixed
		case has(pass, profile.PinsAsWritten):
			finding.Message += "it is not pinned, and the kubelet may collect it"
			finding.Severity = lint.Note
		default:
			return
		}
		reportPods(pass, atEverySandbox, finding)
	},
}

// isMarker reports whether text is a word in capitals, such as SANDBOX_IMAGE or @PAUSE@.
func isMarker(text string) bool {
	return text != "" && strings.Trim(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_@%<>$") == ""
}
