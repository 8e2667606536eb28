package fix

import (
	"cmp"
	"errors"

	"ctrdlint/lint"
)

// maxFollowUps is how often one patch may be extended by the fixes of what it brings to light,
// as when a runtime that starts to count has no type.
const maxFollowUps = 3

var (
	// errNoOneAnswer is a finding for whose fix a person has to choose.
	errNoOneAnswer = errors.New("there is no one right answer")
	errTooMany     = errors.New("this run has made as many trials as it may; run it again after the patch")
)

// candidate is a finding, in the first run that has it.
type candidate struct {
	*run

	finding lint.Finding
}

// Change is a finding that a patch does away with.
type Change struct {
	Finding lint.Finding
	// Summary says what the patch does about it.
	Summary string
}

// prover tries patches on a group, a limited number of times.
type prover struct {
	*group

	trials int
}

// candidates returns the findings of a state that have a strategy, each once, by rule.
func (s *state) candidates(least lint.Severity) map[string][]candidate {
	byRule, firstRun := map[string][]candidate{}, map[lint.Identity]*run{}
	for _, each := range s.runs {
		for _, finding := range each.Findings {
			if first := firstRun[finding.Identity()]; each.isOwn && finding.Severity >= least && (first == nil || first == each) {
				firstRun[finding.Identity()] = each
				byRule[finding.Rule] = append(byRule[finding.Rule], candidate{each, finding})
			}
		}
	}
	return byRule
}

// draft plans the fix of a candidate by the strategy of some rank among those that apply.
// The patch that it is for may have rewritten the whole tree already.
func (p *prover) draft(c candidate, rank int, treeIsRewritten bool) (*plan, error) {
	refusal := errNoOneAnswer
	for _, strategy := range strategiesFor(c.finding.Rule) {
		f := &fixer{run: c.run, plan: newPlan(), finding: c.finding, treeIsRewritten: treeIsRewritten}
		err := errNoOneAnswer
		if strategy(f) {
			err = p.mayEdit(f)
		} else if f.choices != "" {
			err = errors.New(f.choices)
		}
		if err != nil && errors.Is(refusal, errNoOneAnswer) {
			refusal = err
		} else if err == nil {
			if rank--; rank < 0 {
				return f.plan, nil
			}
		}
	}
	return nil, refusal
}

func (p *prover) mayEdit(f *fixer) error {
	for _, file := range f.touched() {
		if file == nil {
			return errors.New("the node has no root file")
		}
		if why := p.whyNotEditable(f.Target, file); why != "" {
			return errors.New(why)
		}
	}
	return nil
}

// fixAlone tries each strategy for one finding, and returns the first patch that is proved.
func (p *prover) fixAlone(from *state, c candidate) (*state, []Change, error) {
	var refusal error
	for rank := 0; ; rank++ {
		planned, err := p.draft(c, rank, false)
		if err != nil {
			return nil, nil, cmp.Or(refusal, err)
		}
		after, fixes, err := p.prove(from, planned, []Change{{c.finding, planned.summary}})
		if err == nil {
			return after, fixes, nil
		}
		refusal = cmp.Or(refusal, err)
	}
}

// draftAll plans one patch for all the candidates that have a fix, each by its first strategy.
func (p *prover) draftAll(candidates []candidate) (*plan, []Change) {
	whole := newPlan()
	var fixes []Change
	for _, c := range candidates {
		if planned, err := p.draft(c, 0, whole.rewritesTree); err == nil {
			whole.add(planned)
			fixes = append(fixes, Change{c.finding, planned.summary})
		}
	}
	return whole, fixes
}

// prove applies a plan, simulates the result, and returns it if it does just what it is meant to.
func (p *prover) prove(from *state, planned *plan, fixes []Change) (*state, []Change, error) {
	if len(fixes) == 0 {
		return nil, nil, errNoOneAnswer
	}
	fixed, meant := map[lint.Identity]int{}, newPlan().intent
	for _, fix := range fixes {
		fixed[fix.Finding.Identity()]++
	}
	for at, followUps := from, 0; ; followUps++ {
		if p.trials--; p.trials < 0 {
			return nil, nil, errTooMany
		}
		files, err := p.apply(planned)
		if err == nil {
			at, err = p.evaluate(at.with(files))
		}
		if err != nil {
			return nil, nil, err
		}
		meant.add(planned.intent)
		if err = disprove(from, at, fixed, meant, p.options.least()); err == nil {
			return at, fixes, nil
		}
		var more []Change
		if planned, more = p.draftAll(uncovered(from, at)); len(more) == 0 || followUps == maxFollowUps {
			return nil, nil, err
		}
		fixes = append(fixes, more...)
	}
}

// uncovered returns the findings that a patch has brought, of the rule that is fixed first.
func uncovered(before, after *state) []candidate {
	fresh := &state{}
	for i, each := range after.runs {
		copied := *each
		copied.Findings = newFindings(before.runs[i].Findings, each.Findings)
		fresh.runs = append(fresh.runs, &copied)
	}
	byRule := fresh.candidates(lint.Warning)
	for _, rule := range strategies() {
		if found := byRule[rule.id]; len(found) > 0 {
			return found
		}
	}
	return nil
}
