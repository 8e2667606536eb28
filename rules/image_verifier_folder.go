package rules

import (
	"path"
	"slices"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
)

var imageVerifierFolder = &lint.Rule{
	ID:       "image-verifier-folder",
	Severity: lint.Error,
	Summary:  "The folder of the image verifiers holds other programs",
	Explanation: "Transfer pull runs the programs in the verifiers' `bin_dir`, and refuses the image unless each " +
		"approves it. A replacement that is meant for the `bin_dir` of CNI often changes this key too. While CRI " +
		"pulls locally, only pulls by other clients fail, which is a warning.",
	Avoid: `[plugins."io.containerd.image-verifier.v1.bindir"]
bin_dir = "/opt/cni/bin"`,
	Prefer: `[plugins."io.containerd.image-verifier.v1.bindir"]
bin_dir = "/opt/containerd/image-verifier/bin"`,
	Releases: "2.x",
	Symptoms: []lint.Symptom{symptom.BlockedPull},
	Run: func(pass *lint.Pass) {
		dir, _ := pullerOf(pass).Verifiers()
		what, related := otherProgramsIn(pass)
		if what == "" {
			return
		}
		finding := about(pass, dir, "makes containerd run "+what+" as image verifiers, so pulls are refused",
			"give the verifiers a folder of their own, or delete this line")
		finding.Related = related
		if !pullerOf(pass).Transfer {
			finding.Severity = lint.Warning
			finding.Message += " once they go through the transfer service"
		}
		reportPods(pass, lint.PodEffect{Step: lint.PullImage, Reach: lint.AllPods}, finding)
	},
}

// otherProgramsIn says which programs the verifiers' folder is really for, or returns "".
func otherProgramsIn(pass *lint.Pass) (what string, related []lint.Related) {
	dir, _ := pullerOf(pass).Verifiers()
	if dir == nil {
		return "", nil
	}
	isSame := func(other string) bool { return other != "" && path.Clean(other) == path.Clean(dir.Text()) }
	cni := settingsOf(pass).Get(keys.Runtime, "cni")
	switch one, several := cni.Get("bin_dir"), cni.Get("bin_dirs"); {
	case slices.ContainsFunc(append(several.Strings(), one.Text(), "/opt/cni/bin"), isSame):
		return "the CNI programs", see(placeOfSet(one, several), "the folder of the CNI programs")
	case slices.ContainsFunc([]string{"/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/usr/local/sbin"}, isSame):
		return "the system's programs", nil
	default:
		return "", nil
	}
}
