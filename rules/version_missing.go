package rules

import (
	"fmt"

	"ctrdlint/internal/reason"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

var versionMissing = &lint.Rule{
	ID:       "version-missing",
	Severity: lint.Error,
	Summary:  "A file has no version line, and its plugin tables are ignored",
	Explanation: "With no `version`, 1.x reads config version 1, which knows plugins by their short names only. 2.0 to 2.2 take the file " +
		"for the newest version, and so do not migrate its CRI settings.",
	Avoid:    "[plugins.\"io.containerd.grpc.v1.cri\"]\nenable_selinux = true",
	Prefer:   "version = 2\n\n[plugins.\"io.containerd.grpc.v1.cri\"]\nenable_selinux = true",
	Releases: "1.6 to 2.2",
	Run: func(pass *lint.Pass) {
		for _, losses := range groupBy(lostToVersion(pass)[blameNoVersion], func(lost loss) *source.File { return lost.Span.File }) {
			first := losses[0]
			finding := lint.Finding{
				Message: fmt.Sprintf("with no version line, containerd reads this file as version %d and ignores %s", pass.Result.Version, settingsLost(losses)),
				Span:    first.Span.File.Line(1), Related: see(first.Header, "this name is from an older version"),
				Help: "put `version = 2` on the first line, and use full plugin names",
			}
			if first.Reason == reason.FullNameInVersion1 {
				finding.Related, finding.Help = see(first.Header, "version 1 knows short names only"), "put `version = 2` on the first line"
			} else if !first.Cause.IsZero() {
				finding.Related = append(finding.Related, see(first.Cause, "the version that counts")...)
				finding.Help = "use the names of that version here, and state it; `ctrdlint migrate` does both"
			}
			for _, write := range fileOf(pass, first.Span.File).Writes {
				if write.Key.Last() == "version" && write.Fate != merge.InEffect {
					finding.Related = append(finding.Related, see(write.Span, "this one falls under a table header")...)
				}
			}
			reportLosses(pass, finding, losses)
		}
	},
}
