package rules

import (
	"cmp"
	"fmt"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/remedy"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

var migrationLoss = &lint.Rule{
	ID:       "migration-loss",
	Severity: lint.Error,
	Summary:  "containerd's migration to its own config version drops a value",
	Explanation: "2.x migrates old files at every start, and loses values silently: the snapshotter keys when no " +
		"`runtimes` table is next to them, one of two names for a key, the shim's environment, and socket owners " +
		"that another file set. [How containerd merges](merging.md) lists them all.",
	Avoid: `version = 2

[plugins."io.containerd.grpc.v1.cri".containerd]
discard_unpacked_layers = true`,
	Prefer: `version = 3

[plugins."io.containerd.cri.v1.images"]
discard_unpacked_layers = true`,
	Releases: "2.x",
	Symptoms: []lint.Symptom{
		symptom.NoNetwork, symptom.NoCNIPlugin, symptom.NoRuntime, symptom.SandboxRestarts,
		symptom.NoSandboxImage, symptom.Unauthorized, symptom.AccessDenied, symptom.UnknownAuthority,
		symptom.PlainHTTP,
	},
	Fixes: remedy.By(remedy.AddRuntimesTable, remedy.MoveToAddress, remedy.UseFileNames, remedy.UseNewestNames,
		remedy.RewriteForRelease),
	Run: func(pass *lint.Pass) {
		all := lossesWhere(pass, func(write *merge.Write) bool {
			return write.Fate == merge.LostInMigration && write.Code != merge.ReasonNotMigrated ||
				write.Code == merge.ReasonFollowsGRPC
		})
		for i, lost := range all {
			deprecation := droppedAs(lost)
			if deprecation != nil {
				all[i].harmful = !isLeftover(pass, lost, deprecation)
			}
		}
		type cause struct {
			place source.Span
			why   merge.ReasonCode
		}
		causeOf := func(lost loss) cause { return cause{cmp.Or(lost.Cause, lost.Header), lost.Code} }
		for _, losses := range groupBy(all, causeOf) {
			first := worstOf(losses)
			if !first.harmful {
				continue
			}
			finding := lint.Finding{
				Message: fmt.Sprintf("%s is lost: %s", keys.Short(first.Key), first.Reason),
				Span:    first.Span, Subject: keys.Newest(first.meant).String(), Help: migrationHelp(first),
			}
			if first.Cause != first.Span {
				finding.Related = see(first.Cause, "the cause")
			}
			reportLosses(pass, finding, losses)
		}
	},
}

// droppedAs returns the deprecation of a key that migration drops because the release no longer has it, or nil.
func droppedAs(lost loss) *profile.Deprecation {
	if lost.Code != merge.ReasonDroppedKey {
		return nil
	}
	deprecation, _ := profile.DeprecationOf(keys.Newest(lost.Moved))
	return deprecation
}

func migrationHelp(lost loss) string {
	deprecation := droppedAs(lost)
	if deprecation != nil {
		return deprecation.Instead
	}
	switch lost.Code {
	case merge.ReasonNoRuntimesTable:
		return "add a containerd.runtimes table to this file, or set the key in the images plugin under version 3"
	case merge.ReasonOldNameWins, merge.ReasonNewNameWins, merge.ReasonNewTableWins:
		return "use either the old names or the new ones, not both"
	case merge.ReasonNeedsAddress, merge.ReasonResetByMigration:
		return "keep a listener's address and all its other keys in one file"
	case merge.ReasonFollowsGRPC:
		return "set ttrpc.address too"
	default:
		return "write the file in the release's own config version; `ctrdlint migrate` does that"
	}
}
