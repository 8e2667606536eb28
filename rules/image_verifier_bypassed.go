package rules

import (
	"ctrdlint/internal/keys"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var imageVerifierBypassed = &lint.Rule{
	ID:       "image-verifier-bypassed",
	Severity: lint.Error,
	Summary:  "CRI's pulls never run the image verifiers",
	Explanation: "Only transfer pull runs verifiers. With local pull, every image is let in, signed or not. CRI " +
		"pulls locally on 2.0, with `use_local_image_pull`, and with any key that `local-pull` lists. If the node " +
		"has no program in `bin_dir`, this is a warning.",
	Avoid: `[plugins."io.containerd.cri.v1.images"]
discard_unpacked_layers = true

[plugins."io.containerd.image-verifier.v1.bindir"]
bin_dir = "/opt/verifiers"`,
	Prefer: `# On containerd 2.1 or later:
[plugins."io.containerd.image-verifier.v1.bindir"]
bin_dir = "/opt/verifiers"`,
	Releases: "2.x",
	Run:      checkImageVerifierBypassed,
}

func checkImageVerifierBypassed(pass *lint.Pass) {
	puller := pullerOf(pass)
	dir, programs := puller.Verifiers()
	pass.Fail(puller.Err())
	if other, _ := otherProgramsIn(pass); other != "" || dir == nil || puller.Transfer || !usesCRI(pass) {
		return
	}
	finding := lint.Finding{
		Message: "CRI on this release pulls locally, so no image verifier runs, and unverified images are let in",
		Help:    "upgrade to 2.1 or later", Span: dir.Span(), Subject: "verifier",
	}
	causes := puller.LocalBecause
	if local := settingsOf(pass).Get(keys.Images, "use_local_image_pull"); local.Bool() {
		causes = []*merge.Value{local}
	}
	if len(causes) > 0 {
		name := keys.Short(causes[0].Key())
		finding.Message = name + " makes CRI pull locally, so no image verifier runs, and unverified images are let in"
		finding.Help = "remove it, so that CRI pulls through the transfer service; mirrors can move to certs.d"
		finding.Span, finding.Related = causes[0].Span(), see(dir.Span(), "the verifiers")
		for _, other := range causes[1:] {
			finding.Related = append(finding.Related, see(other.Span(), "this makes CRI pull locally too")...)
		}
	}
	if len(programs) == 0 {
		finding.Severity = lint.Warning
	}
	pass.Report(finding)
}
