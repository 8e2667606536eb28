package check

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/text"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

// occurrence gathers what the variants report for one rule at one line.
type occurrence struct {
	// findings are those of the first variant that has any.
	findings []lint.Finding
	first    int
	in       map[int]bool
	worst    lint.Severity
}

// grader weighs the findings of an assembled node by how many of its variants have them.
type grader struct {
	variants []Variant
	// alive has the lines that are in effect in some variant.
	alive map[lint.Identity]bool
	// onOtherSeries gives each variant as it is judged on each other series of containerd.
	onOtherSeries []func() []counterpart
}

// grade returns the findings of all variants, each once and at its origin, and the node's outcome.
//
// A finding keeps its severity if it holds in the main variant without a guess, or in every variant. One on
// a line that counts in no variant is at least a warning. Any other is a note that names its condition.
func grade(variants []Variant, counterpartsOf func(Variant) []counterpart) ([]lint.Finding, lint.Outcome) {
	g := grader{variants: variants, alive: map[lint.Identity]bool{}}
	var occurrences []*occurrence
	byOrigin := map[lint.Identity]*occurrence{}
	for i, variant := range variants {
		g.onOtherSeries = append(g.onOtherSeries, sync.OnceValue(func() []counterpart { return counterpartsOf(variants[i]) }))
		for _, line := range variant.inEffect {
			g.alive[line] = true
		}
		for _, finding := range variant.atOrigins() {
			seen := byOrigin[finding.Origin()]
			if seen == nil {
				seen = &occurrence{first: i, in: map[int]bool{}}
				byOrigin[finding.Origin()], occurrences = seen, append(occurrences, seen)
			}
			if seen.first == i {
				seen.findings = append(seen.findings, finding)
			}
			seen.in[i], seen.worst = true, max(seen.worst, finding.Severity)
		}
	}

	var findings []lint.Finding
	outcome := variants[0].Outcome
	for _, seen := range occurrences {
		for _, finding := range seen.findings {
			graded := g.weigh(finding, seen)
			if seen.first == 0 && finding.Outcome == outcome && graded.Outcome != outcome {
				outcome = lint.Unknown
			}
			if graded.When == "" && graded.Outcome != lint.Unknown && outcome == lint.OK {
				outcome = graded.Outcome
			}
			findings = append(findings, graded)
		}
	}
	return findings, outcome
}

// weigh states the evidence that the variants give for a finding, and has it graded.
func (g grader) weigh(finding lint.Finding, seen *occurrence) lint.Finding {
	if len(seen.in) < len(g.variants) && !g.isInEveryArm(finding, seen) {
		finding.When = cmp.Or(finding.When, g.conditionOf(finding, seen))
	}
	finding.NeverUsed = (finding.When != "" || finding.Severity == lint.Note) && seen.worst > lint.Note &&
		g.isNeverUsed(finding, seen) && !g.mayBeUsed(finding, seen)
	return lint.Grade(finding)
}

// isInEveryArm reports whether a finding, on whatever line, comes with each value that the files test an unknown
// for, such as each family of operating system. A real node has one of them, though the main variant has none.
func (g grader) isInEveryArm(finding lint.Finding, seen *occurrence) bool {
	choice := g.variants[seen.first].Built.ArmOf()
	arms := 0
	for _, variant := range g.variants {
		if choice == "" || variant.Built.ArmOf() != choice {
			continue
		}
		arms++
		isSame := func(other lint.Finding) bool { return other.Rule == finding.Rule && other.Severity == finding.Severity }
		if !slices.ContainsFunc(variant.Findings, isSame) {
			return false
		}
	}
	return arms > 1
}

// conditionOf says what must hold for a finding that some variants lack, or "" if the files' own defaults bring it.
func (g grader) conditionOf(finding lint.Finding, seen *occurrence) string {
	if seen.first > 0 {
		return g.variants[seen.first].When()
	}
	if when := g.variants[0].When(); when != "" {
		return when
	}
	for i, variant := range g.variants {
		if !seen.in[i] && variant.Built.IsGuess() && !variant.Built.TakesNoArm() && !variant.partial && variant.Built.Holds(finding.Span) {
			return variant.Built.Unless()
		}
	}
	return ""
}

// isNeverUsed reports whether a finding is about lines that count in none of the variants that have them.
func (g grader) isNeverUsed(finding lint.Finding, seen *occurrence) bool {
	if len(finding.Writes) == 0 {
		isEdit := slices.ContainsFunc(g.variants[seen.first].Built.Edits, func(edit plan.Edit) bool {
			return lint.OriginAt(finding.Rule, edit.At) == finding.Origin()
		})
		return (isEdit || finding.WrongAnywhere) && !g.standsWithout(finding, seen, isEdit)
	}
	return !slices.ContainsFunc(finding.Writes, func(write *merge.Write) bool {
		return isAlive(write) || write.Fate == merge.Overridden || g.alive[lint.OriginAt("", write.Span)] && !isSharedLine(write)
	})
}

// mayBeUsed reports whether a line that counts in no variant may count on a real node all the same.
func (g grader) mayBeUsed(finding lint.Finding, seen *occurrence) bool {
	if main := g.variants[0]; main.partial && !seen.in[0] && main.Built.Holds(finding.Span) {
		return true
	}
	// A test of a version that the files do not give may well pick the lines that suit the release.
	if !strings.Contains(strings.ToLower(finding.When), "version") {
		return false
	}
	return slices.ContainsFunc(g.onOtherSeries[seen.first](), func(judged counterpart) bool {
		other := judged()
		if other == nil {
			return false
		}
		if len(finding.Writes) > 0 {
			counts := func(write *merge.Write) bool { return slices.Contains(other.inEffect, lint.OriginAt("", write.Span)) }
			return slices.ContainsFunc(finding.Writes, counts)
		}
		isSame := func(found lint.Finding) bool { return found.Origin() == finding.Origin() }
		return !other.partial && other.Built.Holds(finding.Span) && !slices.ContainsFunc(other.atOrigins(), isSame)
	})
}

// standsWithout reports whether some variant has a finding's line, but not the finding. In one whose
// config does not load, only the edits have been judged.
func (g grader) standsWithout(finding lint.Finding, seen *occurrence, isEdit bool) bool {
	for i, variant := range g.variants {
		if !seen.in[i] && (isEdit || !variant.partial) && variant.Built.Holds(finding.Span) {
			return true
		}
	}
	return false
}

// isSharedLine reports whether a write comes from a line that holds a whole encoded file, and so others too.
func isSharedLine(write *merge.Write) bool {
	pieces := text.Of(write.Span)
	return len(pieces) == 1 && pieces[0].Kind == text.Derived
}

// linesInEffect returns the lines of the repository whose values count in a simulation.
func linesInEffect(result *merge.Result) []lint.Identity {
	var sites []lint.Identity
	for _, write := range result.Writes {
		// A default line has no place of its own, only that of the step that printed it.
		own, _ := placesOf(write.Span, false)
		if write.Fate == merge.InEffect && !own.IsZero() {
			sites = append(sites, lint.OriginAt("", own))
		}
	}
	return sites
}
