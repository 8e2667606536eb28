package lint

import (
	"cmp"
	"errors"
	"slices"

	"ctrdlint/merge"
	"ctrdlint/merge/release"
	"ctrdlint/merge/source"
)

// Run simulates a target on each release, checks it, leaves out what its suppression comments silence, and folds
// the findings. The outcome is the worst of all releases. An error means that an input could not be read.
func Run(target *Target, releases []release.Release, rules []*Rule) (Verdict, error) {
	if target == nil || len(releases) == 0 {
		return Verdict{}, errors.New("a run needs a target and at least one release")
	}
	var all Verdict
	for _, each := range releases {
		result, err := merge.Simulate(target.Node, each)
		if err != nil {
			return Verdict{}, err
		}
		verdict, err := Check(target, result, rules)
		if err != nil {
			return Verdict{}, err
		}
		if verdict.Outcome > all.Outcome {
			all.Outcome, all.Cause = verdict.Outcome, verdict.Cause
		}
		all.Findings = append(all.Findings, comments{}.unsilenced(verdict.Findings)...)
	}
	all.Findings = Fold(all.Findings)
	return all, nil
}

// comments has the suppressions of each file that was searched for them.
type comments map[*source.File][]Suppression

// unsilenced returns the findings that no comment covers, and the consequences of those that one does.
func (c comments) unsilenced(findings []Finding) []Finding {
	var kept []Finding
	for _, finding := range findings {
		if c.cover(finding) {
			kept = append(kept, c.unsilenced(finding.Consequences)...)
		} else {
			kept = append(kept, finding)
		}
	}
	return kept
}

func (c comments) cover(finding Finding) bool {
	span := cmp.Or(finding.Span.Origin(), finding.Span)
	found, searched := c[span.File]
	if !searched {
		found = Suppressions(span.File)
		c[span.File] = found
	}
	covers := func(comment Suppression) bool { return comment.covers(finding.Rule, span.Line()) }
	return slices.ContainsFunc(found, covers)
}
