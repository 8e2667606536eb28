// Package fix makes patches that fix findings or migrate a node, and proves each by simulating it.
//
// Targets that share a file form a group. For a finding, a strategy drafts a plan: edits for tomledit,
// and an intent that names the keys which may gain or lose a value. A strategy does not look for side
// effects. The proof does: it checks the whole group again with the edits in memory, on every release
// and in every variant, and keeps the patch only if the finding is gone, none is new, and no value
// changes outside the intent. All findings of a rule are tried as one patch, and halved if that fails.
//
// An edit of an assembled file is written back to the literal text that it came from, and the proof
// assembles the node again. A migration is one plan for a whole node, proved across two releases.
package fix

import (
	"errors"
	"slices"

	"ctrdlint/internal/check"
	"ctrdlint/internal/patch"
	"ctrdlint/internal/show"
	"ctrdlint/internal/target"
	"ctrdlint/lint"
	"ctrdlint/merge"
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
	// Notes has notes fixed as well as errors and warnings.
	Notes bool

	// others are the files that the targets hold beyond what the user has named.
	others map[string]bool
}

func (o Options) least() lint.Severity {
	if o.Notes {
		return lint.Note
	}
	return lint.Warning
}

// covers reports whether a finding is about a file that the user has named.
func (o Options) covers(finding lint.Finding) bool {
	isNamed := func(write *merge.Write) bool { return !o.others[storedName(write.Span)] }
	return !o.others[show.PlaceOf(finding.Span).File] || slices.ContainsFunc(finding.Writes, isNamed)
}

// Result is a proved patch, and what it leaves undone.
type Result struct {
	Files   []patch.File
	Fixed   []Change
	Effects []Effect
	// Drivers are the changes of the default runtime's cgroup driver.
	Drivers []Effect
	// Left are the findings of the patched files.
	Left []Left
	// Notes counts those that were not looked at.
	Notes int
}

// Left is a finding that stays. Its Help names the choices.
type Left struct {
	Finding lint.Finding
	// Why says what speaks against a fix that was tried; it is empty if none was.
	Why string
}

// Fix fixes the findings that have one right answer. It writes nothing.
func Fix(p *target.Set, options Options) (*Result, error) {
	if _, err := check.Run(p, check.Options{Rules: options.Rules}); err != nil {
		return nil, err
	}
	p, others, err := withRealRoots(p, options)
	if err != nil {
		return nil, err
	}
	options.others = others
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
		s.fixAll()
		files, result.Fixed = append(files, s.at.files), append(result.Fixed, s.fixes...)
		if len(s.fixes) > 0 {
			nameTargets := len(p.Targets) > 1
			result.Effects = append(result.Effects, effects(original.runs, s.at.runs, nameTargets, allEffects)...)
			result.Drivers = append(result.Drivers, effects(original.runs, s.at.runs, nameTargets, driverEffects)...)
		}
		for _, finding := range s.at.findings() {
			if !options.covers(finding) {
				continue
			}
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

// search fixes a group's findings until none that is left can be.
type search struct {
	prover

	at       *state
	fixes    []Change
	refusals map[lint.Identity]error
}

func (s *search) fixAll() {
	for progress := -1; progress < len(s.fixes); {
		progress = len(s.fixes)
		for _, rule := range strategies() {
			s.fixSome(s.at.candidates(s.options.least())[rule.id])
		}
	}
}

// fixSome tries one patch for many findings of a rule, so that their number costs no more
// simulations. If that fails, it tries each half.
func (s *search) fixSome(candidates []candidate) {
	candidates = slices.DeleteFunc(candidates, func(c candidate) bool {
		_, err := s.draft(c, 0, true)
		if s.trials <= 0 && err == nil {
			err = errTooMany
		}
		s.refusals[c.finding.Identity()] = err
		return err != nil
	})
	if len(candidates) == 1 {
		after, fixes, err := s.fixAlone(s.at, candidates[0])
		s.refusals[candidates[0].finding.Identity()] = err
		s.keep(after, fixes)
	} else if len(candidates) > 1 {
		planned, fixes := s.draftAll(candidates)
		after, fixes, err := s.prove(s.at, planned, fixes)
		if s.keep(after, fixes); err != nil {
			s.fixSome(slices.Clone(candidates[:len(candidates)/2]))
			s.fixSome(s.refresh(candidates[len(candidates)/2:]))
		}
	}
}

func (s *search) keep(after *state, fixes []Change) {
	if after != nil {
		s.at, s.fixes = after, append(s.fixes, fixes...)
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
