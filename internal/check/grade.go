package check

import (
	"slices"
	"strings"
	"sync"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/show"
	"ctrdlint/internal/text"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

// site is a rule at a line of the repository, which variants and releases may word in many ways.
type site struct {
	rule, file string
	line       int
}

func siteOf(finding lint.Finding) site { return siteAt(finding.Rule, finding.Span) }

func siteAt(rule string, span source.Span) site {
	place := show.PlaceOf(span)
	return site{rule, place.File, place.Line}
}

// occurrence gathers what the variants report at one site.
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
	alive map[site]bool
	// onOtherLines gives each variant as it is judged on the other lines of containerd.
	onOtherLines []func() []Variant
}

// grade returns the findings of all variants, each once and at its origin, and the node's outcome.
//
// A finding keeps its severity if it holds in the main variant without a guess, or in every variant. One on
// a line that counts in no variant is at least a warning. Any other is a note that names its condition.
func grade(variants []Variant, twinsOf func(Variant) []Variant) ([]lint.Finding, lint.Outcome) {
	g := grader{variants: variants, alive: map[site]bool{}}
	var sightings []*occurrence
	bySite := map[site]*occurrence{}
	for i, variant := range variants {
		g.onOtherLines = append(g.onOtherLines, sync.OnceValue(func() []Variant { return twinsOf(variants[i]) }))
		for _, line := range variant.inEffect {
			g.alive[line] = true
		}
		for _, finding := range variant.atOrigins() {
			seen := bySite[siteOf(finding)]
			if seen == nil {
				seen = &occurrence{first: i, in: map[int]bool{}}
				bySite[siteOf(finding)], sightings = seen, append(sightings, seen)
			}
			if seen.first == i {
				seen.findings = append(seen.findings, finding)
			}
			seen.in[i], seen.worst = true, max(seen.worst, finding.Severity)
		}
	}

	var findings []lint.Finding
	outcome := variants[0].Outcome
	for _, seen := range sightings {
		for _, finding := range seen.findings {
			graded := g.weigh(finding, seen)
			if seen.first == 0 && finding.Outcome == outcome && graded.Outcome != outcome {
				outcome = lint.Unknown
			}
			findings = append(findings, graded)
		}
	}
	return findings, outcome
}

func (g grader) weigh(finding lint.Finding, seen *occurrence) lint.Finding {
	if len(seen.in) < len(g.variants) {
		finding.When = g.conditionOf(finding, seen)
	}
	if finding.When != "" {
		finding.Severity, finding.Outcome = lint.Note, lint.OK
		finding.Pod, finding.Consequences = lint.PodEffect{}, nil
	}
	if finding.Severity == lint.Note && seen.worst > lint.Note && g.isNeverUsed(finding, seen) &&
		!g.mayBeUsed(finding, seen) {
		finding.Severity = lint.Warning
	}
	return finding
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
		if !seen.in[i] && variant.Built.IsGuess() && !variant.partial && variant.Built.Holds(finding.Span) {
			return variant.Built.Unless()
		}
	}
	return ""
}

// isNeverUsed reports whether a finding is about lines that count in none of the variants that have them.
func (g grader) isNeverUsed(finding lint.Finding, seen *occurrence) bool {
	if len(finding.Writes) == 0 {
		isEdit := slices.ContainsFunc(g.variants[seen.first].Built.Edits, func(edit plan.Edit) bool {
			return siteAt(finding.Rule, edit.At) == siteOf(finding)
		})
		// A misspelt key of a hosts file, or a line that is not TOML, is wrong wherever it stands.
		isWrongAlone := finding.AnyValue && len(finding.Related) == 0 &&
			slices.Contains([]string{"invalid-toml", "hosts-invalid", "hosts-unknown-key"}, finding.Rule)
		return (isEdit || isWrongAlone) && !g.standsWithout(finding, seen, isEdit)
	}
	return !slices.ContainsFunc(finding.Writes, func(write *merge.Write) bool {
		return isAlive(write) || write.Fate == merge.Overridden || g.alive[siteAt("", write.Span)] && !isSharedLine(write)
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
	return slices.ContainsFunc(g.onOtherLines[seen.first](), func(other Variant) bool {
		if len(finding.Writes) > 0 {
			counts := func(write *merge.Write) bool { return slices.Contains(other.inEffect, siteAt("", write.Span)) }
			return slices.ContainsFunc(finding.Writes, counts)
		}
		isSame := func(found lint.Finding) bool { return siteOf(found) == siteOf(finding) }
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

// sitesInEffect returns the lines of the repository whose values count in a simulation.
func sitesInEffect(result *merge.Result) []site {
	var sites []site
	for _, write := range result.Writes {
		// A default line has no place of its own, only that of the step that printed it.
		own, _ := placesOf(write.Span, false)
		if write.Fate == merge.InEffect && !own.IsZero() {
			sites = append(sites, siteAt("", own))
		}
	}
	return sites
}
