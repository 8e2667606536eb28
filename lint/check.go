package lint

import (
	"reflect"
	"slices"

	"ctrdlint/internal/boot"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

// Verdict is what the rules make of one target on one release.
type Verdict struct {
	// Outcome is how the daemon starts, whichever rules ran.
	Outcome Outcome
	// Cause is the line that decides an outcome other than OK, even if no finding is about it. It may be zero.
	Cause    source.Span
	Findings []Finding
}

// Check runs rules on a target's simulation. An error means that an input could not be read.
func Check(target *Target, result *merge.Result, rules []*Rule) (Verdict, error) {
	start, err := boot.Start(target.Node, result, target.Complete)
	if err != nil {
		return Verdict{}, err
	}
	pass := &Pass{Target: target, Result: result, Start: start, shared: map[reflect.Type]any{}}
	for _, rule := range rules {
		if result.Partial && !rule.RunsOnPartial {
			continue
		}
		pass.rule = rule
		rule.Run(pass)
		if pass.err != nil {
			return Verdict{}, pass.err
		}
	}
	for i := range pass.findings {
		pass.findings[i] = Grade(pass.findings[i])
	}
	verdict := Verdict{Outcome: Outcome(start.Outcome), Cause: start.Cause, Findings: underCauses(pass.findings)}
	// A rule may know of a failure that lies outside containerd, such as a unit that systemd refuses.
	for _, finding := range verdict.Findings {
		if finding.Outcome != Unknown && finding.Outcome > verdict.Outcome {
			verdict.Outcome, verdict.Cause = finding.Outcome, finding.Span
		}
	}
	return verdict, nil
}

// underCauses leaves one finding for each cause: it takes out those that follow from a loss which another reports.
func underCauses(findings []Finding) []Finding {
	reporters := map[*merge.Write][]int{}
	for i, finding := range findings {
		if finding.Severity > Note {
			for _, write := range finding.Writes {
				reporters[write] = append(reporters[write], i)
			}
		}
	}
	covered := make([]bool, len(findings))
	for i, finding := range findings {
		var causes []int
		for _, write := range finding.Follows {
			causes = append(causes, reporters[write]...)
		}
		slices.Sort(causes)
		for _, at := range slices.Compact(causes) {
			cause := &findings[at]
			// A cause that does not itself say that the start fails cannot stand for a finding that does.
			if at == i || cause.Outcome < finding.Outcome {
				continue
			}
			covered[i] = true
			if finding.Outcome != OK {
				cause.Consequences = append(cause.Consequences, finding)
			}
		}
	}
	var kept []Finding
	for i, finding := range findings {
		if !covered[i] {
			kept = append(kept, finding)
		}
	}
	return kept
}
