// Package check is the one driver: it replays releases on targets, runs the rules, and silences and
// folds their findings. Every command that judges a node goes through Run.
package check

import (
	"errors"
	"slices"
	"sync"

	"ctrdlint/internal/parallel"
	"ctrdlint/internal/target"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/release"
	"ctrdlint/merge/source"
)

// Options say how to check.
type Options struct {
	Rules []*lint.Rule
	// Baseline is a file to use in place of the settings' baseline.
	Baseline string
	// KeepResults fills in the Result and Findings of each Replay, at a cost in memory.
	KeepResults bool
	// OtherLines adds a note on what other lines would find, to each target whose release is only a guess.
	OtherLines bool
	// Watch is shown each main variant, with its index in Replays and its findings before any is silenced.
	// It is called from several goroutines.
	Watch func(index int, node *lint.Target, result *merge.Result, verdict lint.Verdict) error
}

// Replay is one target on one release.
type Replay struct {
	Target  *target.Target
	Release release.Release
	Outcome lint.Outcome
	// Unknowns counts the values that the files do not give, and Assumptions say what was taken for granted.
	Unknowns    int
	Assumptions []string
	// Variants, the Result of the first, and Findings are set only if results are kept. The findings are the replay's own,
	// unfolded, without those that were ignored.
	Variants []Variant
	Result   *merge.Result
	Findings []lint.Finding
}

// Result is what the rules make of some targets. Its findings are folded and sorted.
type Result struct {
	// Replays are in the order of the targets, and then of their releases.
	Replays  []Replay
	Findings []lint.Finding
	// Loose are those among them that belong to no replay, such as an unused suppression.
	Loose []lint.Finding
	// ByComment, BySettings and ByBaseline are the findings that were ignored.
	ByComment, BySettings, ByBaseline []lint.Finding
	// Secrets are the places in the repository from which assembled files get theirs.
	Secrets []source.Span
}

// Run checks every target on its releases, on all cores, and applies the severities, suppressions and baselines.
func Run(set *target.Set, options Options) (*Result, error) {
	baselines, err := baselinesOf(set, options.Baseline, false)
	if err != nil {
		return nil, err
	}
	return run(set, options, baselines)
}

// WriteBaseline records the findings of at least a severity as accepted, and returns the file's name.
func WriteBaseline(set *target.Set, options Options, least lint.Severity) (name string, accepted int, err error) {
	baselines, err := baselinesOf(set, options.Baseline, true)
	if err != nil {
		return "", 0, err
	}
	if len(baselines) != 1 {
		return "", 0, errors.New("the paths belong to several repositories; name one file for them with --baseline")
	}
	checked, err := run(set, options, nil)
	if err != nil {
		return "", 0, err
	}
	findings := slices.DeleteFunc(checked.Findings, func(f lint.Finding) bool { return f.Severity < least })
	baselines[0].record(findings)
	return set.Workspace().NameOf(baselines[0].path), len(findings), baselines[0].write()
}

func run(set *target.Set, options Options, baselines []*baseline) (*Result, error) {
	silencer, err := newSilencer(set, options.Rules)
	if err != nil {
		return nil, err
	}
	checked := &Result{}
	for _, t := range set.Targets {
		for _, rel := range t.Releases {
			checked.Replays = append(checked.Replays, Replay{Target: t, Release: rel})
		}
	}
	var manifests sync.Map
	results := make([]runResult, len(checked.Replays))
	parallel.For(len(results), func(i int) bool {
		replay := &checked.Replays[i]
		results[i] = replay.check(i, options, &manifests)
		if releases := replay.Target.Releases; replay.Release == releases[len(releases)-1] {
			replay.Target.Forget()
		}
		return results[i].err == nil
	})
	for i, result := range results {
		if result.err != nil {
			return nil, result.err
		}
		checked.Secrets = append(checked.Secrets, result.secrets...)
		before := len(checked.Findings)
		silencer.sort(checked, checked.Replays[i], result)
		if options.KeepResults {
			checked.Replays[i].Findings = slices.Clone(checked.Findings[before:])
		}
	}
	for _, each := range set.Unchecked {
		silencer.take(checked, each.Scope, notCheckedAt(each.Span, each.Why))
	}
	silencer.reportUnused(checked)
	checked.Findings = lint.Fold(checked.Findings)
	checked.ByComment = lint.Fold(checked.ByComment)
	checked.BySettings = lint.Fold(checked.BySettings)
	for _, b := range baselines {
		silencer.applyBaseline(checked, b)
		for i := range checked.Replays {
			checked.Replays[i].Findings, _, _ = b.split(checked.Replays[i].Findings)
		}
	}
	checked.Loose = slices.DeleteFunc(slices.Clone(checked.Findings), func(f lint.Finding) bool { return len(f.Releases) > 0 })
	return checked, nil
}
