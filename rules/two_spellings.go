package rules

import (
	"ctrdlint/internal/keys"
	"ctrdlint/internal/remedy"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var twoSpellings = &lint.Rule{
	ID:       "two-spellings",
	Severity: lint.Error,
	Summary:  "One key has two spellings, and the other one wins",
	Explanation: "Files are merged by exact name, but letter case is partly ignored when they are decoded. Two spellings " +
		"therefore both survive, and the later file does not always win. On 2.x even the default " +
		"`SystemdCgroup = false` beats `SystemdCGroup`. If a version 1 file has a plugin under both its " +
		"short and its full name, chance decides at every start which table is used.",
	Avoid: `[plugins."io.containerd.cri.v1.runtime".containerd.runtimes.runc.options]
SystemdCGroup = true`,
	Prefer: `[plugins."io.containerd.cri.v1.runtime".containerd.runtimes.runc.options]
SystemdCgroup = true`,
	Releases: "all",
	Symptoms: []lint.Symptom{symptom.NoCNIPlugin, symptom.SandboxRestarts},
	Fixes:    remedy.By(remedy.KeepOneSpelling),
	Run: func(pass *lint.Pass) {
		placeOf := func(lost loss) string { return lost.Scope.String() + lost.Span.File.Name }
		for _, losses := range groupBy(lossesByFate(pass, merge.Shadowed), placeOf) {
			first, name := losses[0], keys.Short(losses[0].Key)
			finding := lint.Finding{
				Message: name + " loses to another spelling of the same key",
				Span:    textOf(first.Write), Subject: keys.Newest(first.Scope).String(),
				Related: see(first.Cause, "the spelling that wins"), Help: "write it once, as " + first.Scope.Last(),
			}
			switch {
			case first.Code == merge.ReasonShortAndFullName:
				finding.Message = first.Reason
				for i := range losses {
					losses[i].harmful = true
				}
			case first.Cause.IsZero():
				finding.Message = name + " loses to the default, which is spelled " + first.Scope.Last()
			case first.Scope.Last() == "bin_dirs":
				finding.Help = "list every directory in bin_dirs, and delete bin_dir"
				losses[0].harmful = false // Writing both is how one file serves old and new releases.
			}
			reportLosses(pass, finding, losses)
		}
	},
}
