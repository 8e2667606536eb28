package rules

import (
	"slices"

	"ctrdlint/internal/cri"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

// harmfulLosses has the lost writes that would have changed the node, by what they were meant for.
type harmfulLosses struct {
	byValue   map[*merge.Value][]*merge.Write
	byHandler map[string][]*merge.Write
}

// harmfulLossesOf reads the record of writes alone, so the answer is the same whichever rules run.
func harmfulLossesOf(pass *lint.Pass) harmfulLosses {
	return lint.Shared(pass, func(pass *lint.Pass) harmfulLosses {
		fates := []merge.Fate{
			merge.PluginReplaced, merge.EntryReplaced, merge.LostInMigration, merge.Shadowed, merge.NeverImported,
			merge.LostInJoining,
		}
		losses := lossesWhere(pass, func(write *merge.Write) bool {
			return slices.Contains(fates, write.Fate) || write.Code == merge.ReasonFullNameInVersion1
		})
		for _, group := range unknownsOf(pass) {
			losses = append(losses, lossesIn(group)...)
		}
		index := harmfulLosses{map[*merge.Value][]*merge.Write{}, map[string][]*merge.Write{}}
		for _, lost := range harmfulOf(losses) {
			handler := cri.HandlerOf(lost.meant)
			index.byHandler[handler] = append(index.byHandler[handler], lost.Write)
			if lost.got != nil {
				index.byValue[lost.got] = append(index.byValue[lost.got], lost.Write)
			}
		}
		return index
	})
}

// lostTo returns the lost writes that would have changed some values, for a finding's Follows.
func lostTo(pass *lint.Pass, values ...*merge.Value) []*merge.Write {
	var writes []*merge.Write
	for _, value := range values {
		writes = append(writes, harmfulLossesOf(pass).byValue[value]...)
	}
	return writes
}

// lostToHandler returns the lost writes that would have defined a runtime, for a finding's Follows.
func lostToHandler(pass *lint.Pass, handler string) []*merge.Write {
	if handler == "" {
		return nil
	}
	return harmfulLossesOf(pass).byHandler[handler]
}
