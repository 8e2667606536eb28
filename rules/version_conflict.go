package rules

import (
	"fmt"

	"ctrdlint/internal/remedy"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var versionConflict = &lint.Rule{
	ID:       "version-conflict",
	Severity: lint.Error,
	Summary:  "A version line stops the daemon, or changes how other files are read",
	Explanation: "Up to 2.2 the last version stated counts for every file, so one drop-in can switch off the " +
		"migration of all the others. 2.3.0 to 2.3.4 exit if a drop-in's version is above the main config file's. A " +
		"version newer than the release is fatal.",
	Avoid: `# conf.d/99-gpu.toml, below a config.toml of version 2
version = 3`,
	Prefer: `# The same in every file
version = 2`,
	Releases: "all",
	Symptoms: []lint.Symptom{
		symptom.NoNetwork, symptom.NoCNIPlugin, symptom.NoRuntime, symptom.SandboxRestarts,
		symptom.NoSandboxImage, symptom.Unauthorized, symptom.AccessDenied, symptom.UnknownAuthority,
		symptom.PlainHTTP, symptom.DropInTooNew, symptom.VersionTooNew, symptom.VersionUnsupported,
		symptom.RuntimeNotRunning, symptom.NoSocket,
	},
	Fixes:         remedy.By(remedy.RaiseVersions, remedy.LowerVersions),
	RunsOnPartial: true,
	Run: func(pass *lint.Pass) {
		for fault := range faults(pass, merge.FaultVersion) {
			finding := lint.Finding{
				Message: fault.Message, Help: sameVersionHelp, Outcome: lint.Exits, AnyValue: true,
				Span: fault.Span, Related: see(fault.Other, "the first version stated"),
			}
			if fault.Other.IsZero() {
				const help = "write the file for version %d, or check it against the release that it is meant for"
				finding.Help = fmt.Sprintf(help, settingsOf(pass).Profile.ConfigVersion)
				finding.Fixes = remedy.By(remedy.RewriteForRelease)
			}
			pass.Report(finding)
		}
		if pass.Result.Partial {
			return
		}
		for _, losses := range byCause(lostToVersion(pass)[blameOtherVersion]) {
			reportOtherVersion(pass, losses)
		}
	},
}

const sameVersionHelp = "give every file the same version, with that version's names; `ctrdlint migrate` does that"

func reportOtherVersion(pass *lint.Pass, losses []loss) {
	const message = "this line makes containerd read every file as version %d, and ignore %s"
	first := losses[0]
	finding := lint.Finding{
		Message: fmt.Sprintf(message, pass.Result.Version, valuesLost(losses)), Help: sameVersionHelp,
		Span: first.Cause, Label: "the last version stated counts for all files",
		Related: see(first.Header, "this name does not suit that version"),
	}
	own := fileOf(pass, first.Span.File).VersionSpan
	if own != first.Cause {
		finding.Related = append(finding.Related, see(own, "the version that its file states")...)
	} else if first.Code == merge.ReasonFullNameInVersion1 {
		finding.Label, finding.Help = "version 1 knows plugins by their short names only", "write `version = 2`"
	}
	reportOldNames(pass, finding, losses)
}
