package rules

import (
	"cmp"
	"fmt"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/reason"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

var migrationLoss = &lint.Rule{
	ID:       "migration-loss",
	Severity: lint.Error,
	Summary:  "containerd's migration to its own config version drops a value",
	Explanation: "2.x migrates old files at every start, and loses values without a word: the snapshotter keys when no `runtimes` table " +
		"stands beside them, one of two names for a setting, the shim's environment, and socket owners that another file set. " +
		"[How containerd merges](merging.md) lists them all.",
	Avoid:    "version = 2\n\n[plugins.\"io.containerd.grpc.v1.cri\".containerd]\nsnapshotter = \"stargz\"",
	Prefer:   "version = 3\n\n[plugins.\"io.containerd.cri.v1.images\"]\nsnapshotter = \"stargz\"",
	Releases: "2.x",
	Run: func(pass *lint.Pass) {
		all := lossesWhere(pass, func(write *merge.Write) bool {
			return write.Fate == merge.LostInMigration && write.Reason != reason.NotMigrated || write.Reason == reason.FollowsGRPC
		})
		type cause struct {
			place source.Span
			why   string
		}
		for i := range all {
			all[i].harmful = isHarmfulInMigration(pass, all[i])
		}
		for _, losses := range groupBy(all, func(lost loss) cause { return cause{cmp.Or(lost.Cause, lost.Header), lost.Reason} }) {
			harmful := harmfulOf(losses)
			if len(harmful) == 0 {
				continue
			}
			first := harmful[0]
			finding := lint.Finding{
				Message: fmt.Sprintf("%s is lost: %s", keys.Short(first.Key), first.Reason),
				Span:    first.Span, Subject: keys.Newest(first.meant).String(), Help: mendMigration(first.Reason),
			}
			if deprecation, _ := profile.DeprecationOf(keys.Newest(first.Moved)); deprecation != nil && first.Reason == reason.DroppedKey {
				finding.Help = deprecation.Instead
			}
			if first.Cause != first.Span {
				finding.Related = see(first.Cause, "the cause")
			}
			reportLosses(pass, finding, losses)
		}
	},
}

// isHarmfulInMigration also judges the keys that the release no longer has.
func isHarmfulInMigration(pass *lint.Pass, lost loss) bool {
	if deprecation, _ := profile.DeprecationOf(keys.Newest(lost.Moved)); deprecation != nil && lost.Reason == reason.DroppedKey {
		return !isLeftover(pass, lost.Write, deprecation)
	}
	return lost.harmful
}

func mendMigration(why string) string {
	switch why {
	case reason.NoRuntimesTable:
		return "add a containerd.runtimes table to this file, or set the key in the images plugin under version 3"
	case reason.OldNameWins, reason.NewNameWins, reason.NewTableWins:
		return "use either the old names or the new ones, not both"
	case reason.NeedsAddress, reason.ResetByMigration:
		return "keep a listener's address and all its other keys in one file"
	case reason.FollowsGRPC:
		return "set ttrpc.address too"
	default:
		return "write the file in the release's own config version; `ctrdlint migrate` does that"
	}
}
