package rules

import (
	"fmt"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var unitFlagWins = &lint.Rule{
	ID:       "unit-flag-wins",
	Severity: lint.Warning,
	Summary:  "A flag in containerd.service beats a value of the config",
	Explanation: "`--root`, `--state`, `--address` and `--log-level` win over the files, though `containerd config " +
		"dump` still prints the files' value. A value that only repeats containerd's default is a note.",
	Avoid: `# The unit passes --root /var/lib/containerd.
root = "/data/containerd"`,
	Prefer: `# The unit passes no --root.
root = "/data/containerd"`,
	Releases: "all",
	Run:      checkUnitFlagWins,
}

func checkUnitFlagWins(pass *lint.Pass) {
	for _, write := range pass.Result.Writes {
		winner := pass.Result.Config.Get(write.Moved...)
		if write.Code != merge.ReasonFlag || winner == nil || profile.Same(write.Data, winner.Data()) {
			continue
		}
		finding := lint.Finding{
			Message: fmt.Sprintf("%s is %s on the node, because a flag of containerd's unit beats this value",
				keys.Short(write.Moved), spell(pass, write.Moved, winner.Data())),
			Help: "change the flag, or remove it so that the config counts",
			Span: write.Span, Subject: keys.Newest(write.Moved).String(), Writes: []*merge.Write{write},
			Related: see(write.Cause, "the flag"),
		}
		if field := settingsOf(pass).Profile.Root.At(write.Moved); field != nil && profile.Same(write.Data, field.Default) {
			finding.Severity = lint.Note
		}
		pass.Report(finding)
	}
}
