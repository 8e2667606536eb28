package lint

import (
	"reflect"

	"ctrdlint/merge"
)

// Verdict is what the rules make of one target on one release.
type Verdict struct {
	Outcome  Outcome
	Findings []Finding
}

// Check runs rules on a target's simulation. An error means that an input could not be read.
func Check(target *Target, result *merge.Result, rules []*Rule) (Verdict, error) {
	pass := &Pass{Target: target, Result: result, shared: map[reflect.Type]any{}}
	for _, rule := range rules {
		if result.Partial && !rule.RunsOnPartial {
			continue
		}
		pass.rule = rule
		if rule.Run(pass); pass.err != nil {
			return Verdict{}, pass.err
		}
	}
	verdict := Verdict{Findings: pass.findings}
	if len(result.Faults) > 0 {
		verdict.Outcome = Exits
	}
	for _, finding := range verdict.Findings {
		verdict.Outcome = max(verdict.Outcome, finding.Outcome)
	}
	return verdict, nil
}
