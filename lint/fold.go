package lint

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"ctrdlint/merge/release"
	"ctrdlint/merge/source"
)

// Fold makes one finding of those that have one cause, on several releases or targets. Where releases word
// it differently, the one with the worst outcome speaks, and what the others say becomes Related.
// Findings stay apart if they differ in severity or hold under different conditions.
// The result is sorted by file, place and rule; releases are oldest first.
func Fold(findings []Finding) []Finding {
	folded := foldEqual(findings)
	// Releases that differ only in details join first, so that each wording is told once, for all that have it.
	folded = foldReleases(folded, func(f Finding) string { return f.cause() + "\x00" + f.Message })
	folded = foldReleases(folded, Finding.cause)
	slices.SortStableFunc(folded, func(a, b Finding) int {
		return cmp.Or(
			strings.Compare(a.Identity().File, b.Identity().File),
			cmp.Compare(a.Span.Start, b.Span.Start),
			strings.Compare(a.Rule, b.Rule),
		)
	})
	return folded
}

// foldEqual joins the findings that read the same.
func foldEqual(findings []Finding) []Finding {
	var folded []Finding
	for _, group := range groupBy(findings, Finding.text) {
		folded = append(folded, join(group))
	}
	return folded
}

// foldReleases joins the findings of equal key that come from different releases.
// Two that share a release, or no target, have different causes.
func foldReleases(findings []Finding, keyOf func(Finding) string) []Finding {
	var folded []Finding
	for _, group := range groupBy(findings, keyOf) {
		slices.SortStableFunc(group, func(a, b Finding) int { return cmp.Compare(b.Outcome, a.Outcome) })
		first := len(folded)
		for _, finding := range group {
			at := slices.IndexFunc(folded[first:], finding.isOnOtherReleases)
			if at < 0 {
				folded = append(folded, finding)
			} else {
				folded[first+at] = folded[first+at].withWordingOf(finding)
			}
		}
	}
	return folded
}

// isOnOtherReleases reports whether two findings share a target, and no release.
func (f Finding) isOnOtherReleases(other Finding) bool {
	return overlap(f.Targets, other.Targets) && !overlap(f.Releases, other.Releases)
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(name string) bool { return slices.Contains(b, name) })
}

// withWordingOf takes in a finding of other releases, and keeps what only that one says.
func (f Finding) withWordingOf(other Finding) Finding {
	joined := join([]Finding{f, other})
	joined.Related = slices.Clone(f.Related)
	releases := "on " + strings.Join(other.Releases, ", ") + ": "
	// A lost line is listed once, although releases have different names for its key.
	listed := map[string]bool{}
	for _, related := range f.Related {
		if related.Lost != "" {
			listed[related.Lost], listed[place(related.Span)] = true, true
		}
	}
	for _, related := range other.Related {
		isListed := listed[related.Lost] || !related.Span.IsZero() && listed[place(related.Span)]
		if related.Lost != "" && !isListed {
			related.Message = releases + related.Message
			joined.Related = append(joined.Related, related)
		}
	}
	if other.Message != f.Message {
		joined.Related = append(joined.Related, Related{Span: f.Span, Message: releases + other.Message})
	}
	return joined
}

// join returns the first finding, with the releases, the targets and the worst outcome of all.
func join(findings []Finding) Finding {
	joined := findings[0]
	joined.Releases, joined.Targets = nil, nil
	listed := map[string]bool{}
	for _, finding := range findings {
		joined.Outcome = max(joined.Outcome, finding.Outcome)
		joined.Releases = append(joined.Releases, finding.Releases...)
		for _, target := range finding.Targets {
			if !listed[target] {
				listed[target] = true
				joined.Targets = append(joined.Targets, target)
			}
		}
	}
	slices.Sort(joined.Releases)
	joined.Releases = slices.Compact(joined.Releases)
	slices.SortStableFunc(joined.Releases, func(a, b string) int {
		first, _ := release.Parse(a)
		second, _ := release.Parse(b)
		return first.Compare(second)
	})
	return joined
}

// groupBy splits findings into groups of equal key, in the order of their first members.
func groupBy(findings []Finding, keyOf func(Finding) string) [][]Finding {
	var groups [][]Finding
	index := map[string]int{}
	for _, finding := range findings {
		key := keyOf(finding)
		at, found := index[key]
		if !found {
			at, index[key] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[at] = append(groups[at], finding)
	}
	return groups
}

// cause joins what a finding is about, apart from its wording.
func (f Finding) cause() string {
	return strings.Join([]string{f.Rule, f.Severity.String(), place(f.Span), f.Subject, f.When}, "\x00")
}

// text joins all that a reader sees of a finding, apart from its releases and targets.
func (f Finding) text() string {
	parts := []string{f.cause(), f.Message, f.Help}
	for _, related := range f.Related {
		parts = append(parts, place(related.Span), related.Lost, related.Message)
	}
	return strings.Join(parts, "\x00")
}

// place tells spans apart by the name of their file, since each simulation reads its own copy.
func place(span source.Span) string {
	if span.IsZero() {
		return ""
	}
	return span.File.Name + ":" + strconv.Itoa(span.Start)
}
