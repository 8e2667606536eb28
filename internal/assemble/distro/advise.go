package distro

import (
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/text"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

// Advise words a finding for the node's distribution, whose users cannot follow help that speaks of a root
// file. It must come before the finding moves to its origin, and leaves those of any other node as they are.
func Advise(node *plan.Machine, finding *lint.Finding) {
	isOwn := func(rule *lint.Rule) bool { return rule.ID == finding.Rule }
	if node.Distribution == "" || slices.ContainsFunc(Rules(), isOwn) {
		return
	}
	isRancher := node.Distribution == k3s || node.Distribution == rke2
	help := ""
	switch {
	case isRancher && isForkFeature(finding):
		finding.Severity, finding.Outcome, finding.Pod = lint.Note, lint.OK, lint.PodEffect{}
		help = title(node) + " runs a fork of containerd that adds this, and the fork is not simulated"
	case isRancher && lacksFoundHandler(finding) && addsFoundHandlers(node):
		finding.Severity, finding.Outcome, finding.Pod = lint.Note, lint.OK, lint.PodEffect{}
		help = title(node) + " adds this runtime by itself, if it finds the binary on the host's PATH"
	case isRancher && finding.Rule == "invalid-toml" && repeatsBase(finding):
		help = `{{ template "base" . }} has this already; change it in a drop-in, or copy the base into the template`
	case isRancher && finding.Rule == "not-imported":
		help = title(node) + " imports " + newTemplate.dropIns + " with its version 3 base, and " +
			oldTemplate.dropIns + " with " + oldTemplate.template + "; releases before 2026 import neither"
	case finding.Rule == "registry-conflict" && mirrorsHome[node.Distribution] != "":
		help = title(node) + " always sets config_path; put mirrors and TLS keys in " + mirrorsHome[node.Distribution]
	case len(finding.Writes) == 0 || finding.Writes[0].Code != merge.ReasonNotMigrated:
	case finding.Writes[0].Span.Origin().IsZero():
		blameVersion(node, finding)
	default:
		help = oldNameHelp(node, finding.Writes[0])
	}
	if help != "" {
		finding.Help = help
	}
	if isInGeneratedFile(finding) {
		finding.Help = strings.TrimPrefix(finding.Help+"; ", "; ") + "never edit this file, which " + title(node) +
			" writes anew at each start: change its template or a drop-in"
	}
}

// mirrorsHome says where a distribution's users name their mirrors.
var mirrorsHome = map[string]string{
	talos: "machine.registries", k3s: registriesFile(k3s), rke2: registriesFile(rke2),
	nodeadm: "a hosts.toml under /etc/containerd/certs.d",
}

// isForkFeature reports whether a finding is that upstream containerd lacks what k3s's fork adds.
func isForkFeature(finding *lint.Finding) bool {
	unknowns := []string{"unknown-key", "unknown-plugin", "hosts-unknown-key", "snapshotter-unknown"}
	return slices.Contains(unknowns, finding.Rule) &&
		text.ContainsAny(finding.Subject, ".rewrite", "stargz", "fuse-overlayfs")
}

// lacksFoundHandler reports whether a finding is that a runtime is missing which k3s may add.
func lacksFoundHandler(finding *lint.Finding) bool {
	return len(finding.Lacks) > 0 && slices.Contains(foundHandlers, finding.Lacks.Last())
}

func repeatsBase(finding *lint.Finding) bool {
	return slices.ContainsFunc(finding.Related, func(related lint.Related) bool {
		return strings.Contains(related.Span.Origin().Text(), `"base"`)
	})
}

// blameVersion moves a finding on the base's old names to the `version` line that has made them old.
func blameVersion(node *plan.Machine, finding *lint.Finding) {
	version := finding.Writes[0].Cause
	finding.Span, finding.Label, finding.Help = version, "", "delete this line"
	finding.Message = title(node) + " puts this version on its base of version 2, so containerd ignores the base's " +
		"CRI table"
	isVersion := func(each lint.Related) bool { return each.Span == version }
	finding.Related = slices.DeleteFunc(slices.Clone(finding.Related), isVersion)
	if node.Distribution == nodeadm {
		finding.Help += ": nodeadm starts from its version 3 base only if the text names " + keys.Runtime + " or " +
			keys.Images
	}
}

func oldNameHelp(node *plan.Machine, write *merge.Write) string {
	name := keys.In(3, write.Key)
	rename := "write it as " + name.Last() + " under [" + name[:len(name)-1].String() + "]"
	switch node.Distribution {
	case nodeadm:
		return rename + ": one name of containerd 2 anywhere makes nodeadm start from its version 3 base"
	case talos:
		return rename + ": Talos merges all parts into one file of version 3, so a part cannot have a version of " +
			"its own"
	default:
		return rename + ", as the version 3 config of " + title(node) + " needs"
	}
}

// isInGeneratedFile reports whether a finding lies in a stored copy of a file that the distribution generates.
func isInGeneratedFile(finding *lint.Finding) bool {
	file := finding.Span.File
	return file != nil && file.Assembly == nil && IsGenerated(path.Clean(file.Path))
}
