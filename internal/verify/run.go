package verify

import (
	"fmt"
	"slices"

	"ctrdlint/internal/check"
	"ctrdlint/internal/target"
	"ctrdlint/lint"
)

// Run compares a State with the only target of a set, on that of its releases whose keys the State has.
func Run(state *State, set *target.Set, rules []*lint.Rule) (*Report, error) {
	checked, err := check.Run(set, check.Options{Rules: rules, KeepResults: true})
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
		return nil, fmt.Errorf("the dump of containerd %s leaves out the values of older config versions; use `crictl info`",
			best.Settings.Result.Release)
	}
	return best.Report(set.Targets[0].Target, outcome), nil
}
