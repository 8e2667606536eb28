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
	pass := &Pass{Target: target, Result: result, Start: start}
	findings, err := pass.run(rules, func(rule *Rule) bool { return !result.Partial || rule.RunsOnPartial })
	if err == nil && lacksOnlyImports(result) {
		var more []Finding
		more, err = checkWhatWasRead(target, *result, rules)
		findings = append(findings, more...)
	}
	if err != nil {
		return Verdict{}, err
	}
	verdict := Verdict{Outcome: Outcome(start.Outcome), Cause: start.Cause, Findings: underCauses(findings)}
	// A rule may know of a failure that lies outside containerd, such as a unit that systemd refuses.
	for _, finding := range verdict.Findings {
		if finding.Outcome != Unknown && finding.Outcome > verdict.Outcome {
			verdict.Outcome, verdict.Cause = finding.Outcome, finding.Span
		}
	}
	return verdict, nil
}

// run returns the graded findings of the rules that apply.
func (p *Pass) run(rules []*Rule, applies func(*Rule) bool) ([]Finding, error) {
	p.shared = map[reflect.Type]any{}
	for _, rule := range rules {
		if p.err == nil && applies(rule) && (!rule.LinuxOnly || !p.Result.Windows) {
			p.rule = rule
			rule.Run(p)
		}
	}
	for i := range p.findings {
		p.findings[i] = Grade(p.findings[i])
	}
	return p.findings, p.err
}

// lacksOnlyImports reports whether the main config file was read, and all that is missing are files that it imports.
func lacksOnlyImports(result *merge.Result) bool {
	return result.Partial && len(result.Files) > 0 && len(result.Faults) > 0 &&
		!slices.ContainsFunc(result.Faults, func(fault merge.Fault) bool {
			isTemplate := fault.Kind == merge.FaultTemplate && fault.Span.File != result.Files[0].Source
			return fault.Kind != merge.FaultImport && !isTemplate
		})
}

// checkWhatWasRead runs the rules that need a whole config, so that an import which cannot be read does not hide
// the faults of the other files. The findings which that import could make up for are Unproven.
func checkWhatWasRead(target *Target, result merge.Result, rules []*Rule) ([]Finding, error) {
	result.Partial = false
	start, err := boot.Start(target.Node, &result, target.Complete)
	if err != nil {
		return nil, err
	}
	pass := &Pass{Target: target, Result: &result, Start: start, lacksImport: true}
	return pass.run(rules, func(rule *Rule) bool { return !rule.RunsOnPartial })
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
