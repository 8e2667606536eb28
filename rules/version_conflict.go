package rules

import (
	"fmt"

	"ctrdlint/internal/reason"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var versionConflict = &lint.Rule{
	ID:       "version-conflict",
	Severity: lint.Error,
	Summary:  "A version line stops the daemon, or changes how other files are read",
	Explanation: "Up to 2.2 the last version stated counts for every file, so one drop-in can switch off the migration of all the others. " +
		"2.3.0 to 2.3.4 exit if a drop-in's version is above the root file's. A version newer than the release is fatal.",
	Avoid:         "# conf.d/99-gpu.toml, below a config.toml of version 2\nversion = 3",
	Prefer:        "# The same in every file\nversion = 2",
	Releases:      "all",
	RunsOnPartial: true,
	Run: func(pass *lint.Pass) {
		const help = "give every file the same version, with that version's names; `ctrdlint migrate` does that"
		for fault := range faults(pass, merge.FaultVersion) {
			finding := lint.Finding{
				Message: fault.Message, Span: fault.Span, Related: see(fault.Other, "the first version stated"), Outcome: lint.Exits, Help: help,
			}
			if fault.Other.IsZero() {
				finding.Help = fmt.Sprintf("write the file for version %d, or check it against the release that it is meant for", settingsOf(pass).Profile.ConfigVersion)
			}
			pass.Report(finding)
		}
		if pass.Result.Partial {
			return
		}
		for _, losses := range byCause(lostToVersion(pass)[blameOtherVersion]) {
			first := losses[0]
			finding := lint.Finding{
				Message: fmt.Sprintf("this line makes containerd read every file as version %d, and ignore %s", pass.Result.Version, settingsLost(losses)),
				Span:    first.Cause, Label: "the last version stated counts for all files", Help: help,
				Related: see(first.Header, "this name does not suit that version"),
			}
			if own := fileOf(pass, first.Span.File).VersionSpan; own != first.Cause {
				finding.Related = append(finding.Related, see(own, "the version that its file states")...)
			} else if first.Reason == reason.FullNameInVersion1 {
				finding.Label, finding.Help = "version 1 knows plugins by their short names only", "write `version = 2`"
			}
			reportLosses(pass, finding, losses)
		}
	},
}
