// Package fix makes patches that mend findings or migrate a node, and proves each by simulating it.
package fix

import (
	"errors"
	"slices"

	"ctrdlint/internal/check"
	"ctrdlint/internal/patch"
	"ctrdlint/internal/target"
	"ctrdlint/lint"
)

// The limits on the simulations of one group of targets: all that fit in a number of bytes, within bounds.
const (
	maxTrialBytes        = 8 << 20
	minTrials, maxTrials = 32, 256
)

// Options are what fixing and migrating share.
type Options struct {
	Rules []*lint.Rule
	// Owners are the declared owners whose files may be edited.
	Owners []string
	// Notes has notes mended as well as errors and warnings.
	Notes bool
}

func (o Options) least() lint.Severity {
	if o.Notes {
		return lint.Note
	}
	return lint.Warning
}

// Result is a proved patch, and what it leaves undone.
type Result struct {
	Files   []patch.File
	Mended  []Mend
	Effects []Effect
	// Left are the findings of the patched files.
	Left []Left
	// Notes counts those that were not looked at.
	Notes int
}

// Left is a finding that stays. Its Help names the choices.
type Left struct {
	Finding lint.Finding
	// Why says what speaks against a mend that was tried; it is empty if none was.
	Why string
}

// Fix mends the findings of a project that have one right answer. It writes nothing.
func Fix(p *target.Set, options Options) (*Result, error) {
	if _, err := check.Run(p, check.Options{Rules: options.Rules}); err != nil {
		return nil, err
	}
	groups, err := groupsOf(p, options)
	if err != nil {
		return nil, err
	}
	result := &Result{}
	var files []map[string]edited
	for _, g := range groups {
		original, err := g.evaluate(nil)
		if err != nil {
			return nil, err
		}
		s := &search{
			prover: prover{g, min(max(maxTrialBytes/g.size(), minTrials), maxTrials)},
			at:     original, refusals: map[lint.Identity]error{},
		}
		s.mendAll()
		files, result.Mended = append(files, s.at.files), append(result.Mended, s.mends...)
		if len(s.mends) > 0 {
			result.Effects = append(result.Effects, effects(original.runs, s.at.runs, len(p.Targets) > 1)...)
		}
		for _, finding := range s.at.findings() {
			if finding.Severity < options.least() {
				result.Notes++
				continue
			}
			left := Left{Finding: finding}
			if err := s.refusals[finding.Identity()]; err != nil && !errors.Is(err, errNoOneAnswer) {
				left.Why = err.Error()
			}
			result.Left = append(result.Left, left)
		}
	}
	result.Files, err = patchOf(files)
	return result, err
}

// search mends a group's findings until none that is left can be.
type search struct {
	prover

	at       *state
	mends    []Mend
	refusals map[lint.Identity]error
}

func (s *search) mendAll() {
	for progress := -1; progress < len(s.mends); {
		progress = len(s.mends)
		for _, rule := range strategies() {
			s.mendSome(s.at.candidates(s.options.least())[rule.id])
		}
	}
}

// mendSome tries one patch for many findings of a rule, so that their number costs no more
// simulations. If that fails, it tries each half.
func (s *search) mendSome(candidates []candidate) {
	candidates = slices.DeleteFunc(candidates, func(c candidate) bool {
		_, err := s.draft(c, 0, true)
		if s.trials <= 0 && err == nil {
			err = errTooMany
		}
		s.refusals[c.finding.Identity()] = err
		return err != nil
	})
	if len(candidates) == 1 {
		after, mends, err := s.mendAlone(s.at, candidates[0])
		s.refusals[candidates[0].finding.Identity()] = err
		s.keep(after, mends)
	} else if len(candidates) > 1 {
		planned, mends := s.draftAll(candidates)
		after, mends, err := s.prove(s.at, planned, mends)
		if s.keep(after, mends); err != nil {
			s.mendSome(slices.Clone(candidates[:len(candidates)/2]))
			s.mendSome(s.refresh(candidates[len(candidates)/2:]))
		}
	}
}

func (s *search) keep(after *state, mends []Mend) {
	if after != nil {
		s.at, s.mends = after, append(s.mends, mends...)
	}
}

// refresh finds some candidates again in the present state, whose lines may have moved.
// Of findings that share an identity it takes the last ones.
func (s *search) refresh(stale []candidate) []candidate {
	wanted := map[lint.Identity]int{}
	for _, c := range stale {
		wanted[c.finding.Identity()]++
	}
	var fresh []candidate
	for _, c := range slices.Backward(s.at.candidates(s.options.least())[stale[0].finding.Rule]) {
		if wanted[c.finding.Identity()]--; wanted[c.finding.Identity()] >= 0 {
			fresh = append(fresh, c)
		}
	}
	slices.Reverse(fresh)
	return fresh
}
