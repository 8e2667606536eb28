package fix

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"ctrdlint/lint"
)

// manyAlike is the number of findings about one key above which they are not tried one by one.
const manyAlike = 16

// search fixes a target's findings until none that is left can be.
type search struct {
	prover

	original, at *state
	fixes        []Change
	// refusals say why a finding stays. All searches of a run share them.
	refusals map[lint.Identity]error
}

// search fixes the findings of a target.
func (g *fleet) search(index int, witnesses *int, refusals map[lint.Identity]error) (*search, error) {
	original, err := g.evaluate(index, nil)
	if err != nil {
		return nil, err
	}
	size := sizeOfRun(g.targets[index]) * len(original.runs)
	trials := min(max(maxTrialBytes/size, minTrials), maxTrials)
	s := &search{prover: prover{g, trials, witnesses}, original: original, at: original, refusals: refusals}
	s.fixAll()
	return s, nil
}

func (s *search) fixAll() {
	for progress := -1; progress < len(s.fixes); {
		progress = len(s.fixes)
		byRule, at := s.at.candidates(s.options), s.at
		for _, rule := range causesFirst(byRule) {
			if at != s.at {
				byRule, at = s.at.candidates(s.options), s.at
			}
			s.fixSome(byRule[rule])
		}
	}
}

// fixSome tries one patch for many findings of a rule, so that their number costs no more
// simulations. If that fails, it tries each half.
func (s *search) fixSome(candidates []candidate) {
	candidates, kinds := s.drafted(candidates)
	if len(candidates) == 0 {
		return
	}
	if len(candidates) == 1 {
		_ = s.fixOne(candidates[0]) // It records the refusal.
		return
	}
	planned, fixes := s.draftAll(candidates)
	after, fixes, err := s.prove(s.at, planned, fixes)
	if err == nil {
		s.at, s.fixes = after, append(s.fixes, fixes...)
		return
	}
	if len(candidates) > manyAlike && kinds == 1 && s.refusesBothEnds(candidates) {
		return
	}
	half := len(candidates) / 2
	s.fixSome(s.refresh(candidates[:half]))
	s.fixSome(s.refresh(candidates[half:]))
}

// drafted returns the candidates that have a plan, and the number of kinds of key that those set.
// Where there are many, those of a kind come together.
func (s *search) drafted(candidates []candidate) ([]candidate, int) {
	byKind := map[string][]candidate{}
	candidates = slices.DeleteFunc(candidates, func(c candidate) bool {
		planned, err := s.draft(c, 0, true)
		if s.trials <= 0 && err == nil {
			err = errTooMany
		}
		s.refusals[c.reported.Identity()] = err
		if err == nil {
			byKind[planned.kind()] = append(byKind[planned.kind()], c)
		}
		return err != nil
	})
	if len(candidates) > manyAlike {
		candidates = candidates[:0]
		for _, kind := range slices.Sorted(maps.Keys(byKind)) {
			candidates = append(candidates, byKind[kind]...)
		}
	}
	return candidates, len(byKind)
}

// kind is the same for plans that set keys of the same names, in whichever table.
func (p *draft) kind() string {
	var names []string
	for key := range p.intent.gains {
		names = append(names, key[strings.LastIndexByte(key, '.')+1:])
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " ")
}

func (s *search) fixOne(c candidate) error {
	after, fixes, err := s.fixAlone(s.at, c)
	s.refusals[c.reported.Identity()] = err
	if err == nil {
		s.at, s.fixes = after, append(s.fixes, fixes...)
	}
	return err
}

// refusesBothEnds tries the first and the last of many candidates of a kind. If both fail, it gives up on the others.
func (s *search) refusesBothEnds(candidates []candidate) bool {
	first, last := candidates[0], candidates[len(candidates)-1]
	if s.fixOne(first) == nil {
		return false
	}
	err := s.fixOne(last)
	if err == nil {
		return false
	}
	for _, c := range candidates[1 : len(candidates)-1] {
		s.refusals[c.reported.Identity()] = fmt.Errorf("it was not tried alone, since the same fix fails at %s: %w",
			last.reported.Span, err)
	}
	return true
}

// refresh finds some candidates again in the present state, whose lines may have moved.
// Of findings that share an identity it takes the last ones.
func (s *search) refresh(stale []candidate) []candidate {
	if slices.Contains(s.at.runs, stale[0].run) {
		return slices.Clone(stale)
	}
	wanted := map[lint.Identity]int{}
	for _, c := range stale {
		wanted[c.reported.Identity()]++
	}
	var fresh []candidate
	for _, c := range slices.Backward(s.at.candidates(s.options)[stale[0].finding.Rule]) {
		if wanted[c.reported.Identity()] > 0 {
			wanted[c.reported.Identity()]--
			fresh = append(fresh, c)
		}
	}
	slices.Reverse(fresh)
	return fresh
}
