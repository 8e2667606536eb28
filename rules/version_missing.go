package rules

import (
	"fmt"

	"ctrdlint/internal/remedy"
	"ctrdlint/internal/symptom"
	"ctrdlint/internal/syntax/tomledit"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

var versionMissing = &lint.Rule{
	ID:       "version-missing",
	Severity: lint.Error,
	Summary:  "A file has no version line, and its plugin tables are ignored",
	Explanation: "With no `version`, 1.x reads config version 1, which knows plugins by their short names only. " +
		"2.0 to 2.2 take the file for the newest version, and so do not migrate its CRI table.",
	Avoid: `[plugins."io.containerd.grpc.v1.cri"]
enable_selinux = true`,
	Prefer: `version = 2

[plugins."io.containerd.grpc.v1.cri"]
enable_selinux = true`,
	Releases: "1.6 to 2.2",
	Symptoms: []lint.Symptom{
		symptom.NoNetwork, symptom.NoCNIPlugin, symptom.NoRuntime, symptom.SandboxRestarts,
		symptom.NoSandboxImage, symptom.Unauthorized, symptom.AccessDenied, symptom.UnknownAuthority,
		symptom.PlainHTTP,
	},
	Fixes: remedy.By(remedy.MoveVersion, remedy.StateVersion, remedy.RaiseVersions),
	Run: func(pass *lint.Pass) {
		fileOf := func(lost loss) *source.File { return lost.Span.File }
		advice := newAdviser(pass)
		for _, losses := range groupBy(lostToVersion(pass)[blameNoVersion], fileOf) {
			reportNoVersion(advice, losses)
		}
	},
}

func reportNoVersion(advice *adviser, losses []loss) {
	const message = "with no version line, containerd reads this file as version %d and ignores %s"
	pass, first := advice.pass, losses[0]
	finding := lint.Finding{
		Message: fmt.Sprintf(message, pass.Result.Version, valuesLost(losses)),
		Span:    first.Span.File.Line(1), Related: see(first.Header, "this name is from an older version"),
		Help: "put `version = 2` on the first line",
	}
	switch {
	case first.Code == merge.ReasonFullNameInVersion1:
		finding.Related, finding.Lacks = see(first.Header, "version 1 knows short names only"), merge.Key{"version"}
		advice.try(&finding, first.Span.File, func(file *tomledit.File) { file.Set(merge.Key{"version"}, int64(2)) })
	case first.Cause.IsZero():
		finding.Help, finding.Lacks = finding.Help+", and use full plugin names", merge.Key{"version"}
	default:
		finding.Related = append(finding.Related, see(first.Cause, "the version that counts")...)
		finding.Help = "use the names of that version here, and state it; `ctrdlint migrate` does both"
	}
	for _, write := range fileOf(pass, first.Span.File).Writes {
		if write.Key.Last() == "version" && write.Fate != merge.InEffect {
			finding.Related = append(finding.Related, see(write.Span, "this one falls under a table header")...)
		}
	}
	reportOldNames(pass, finding, losses)
}
