package verify

import (
	"fmt"
	"slices"

	"ctrdlint/internal/check"
	"ctrdlint/internal/discover"
	"ctrdlint/lint"
)

// Run compares a State with the main variant of a target, on that of its releases whose keys the State has.
// If nobody names the release, every line that can read the files is tried.
func Run(state *State, set *discover.Set, t *discover.Target, rules []*lint.Rule) (*Report, error) {
	if !t.Pinned {
		t = t.On(t.Series()...)
	}
	checked, err := check.Run(set.Only(t), check.Options{Rules: rules, KeepResults: true})
	if err != nil {
		return nil, err
	}
	var best *Comparison
	var outcome lint.Outcome
	for _, replay := range slices.Backward(checked.Replays) {
		comparison := Compare(state, replay.Result)
		if best == nil || comparison.FitsBetter(best) {
			best, outcome = comparison, replay.Outcome
		}
	}
	if best.Misleads() {
		return nil, fmt.Errorf("the dump of containerd %s leaves out the values of older config versions; "+
			"use `crictl info`",
			best.Settings.Result.Release)
	}
	return best.Report(t.Target, outcome), nil
}
