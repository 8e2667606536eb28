package lint

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"ctrdlint/internal/profile"
	"ctrdlint/merge/release"
	"ctrdlint/merge/source"
)

// Fold makes one finding of those that say the same about the same place, on several releases or
// targets. The result is sorted by file, place and rule; releases are oldest first.
func Fold(findings []Finding) []Finding {
	type membership struct {
		finding  int
		isTarget bool
		name     string
	}
	var folded []Finding
	index, listed := map[string]int{}, map[membership]bool{}
	add := func(list, names []string, at int, isTarget bool) []string {
		for _, name := range names {
			if member := (membership{at, isTarget, name}); !listed[member] {
				listed[member], list = true, append(list, name)
			}
		}
		return list
	}
	for _, finding := range findings {
		text := finding.text()
		at, seen := index[text]
		if !seen {
			at, index[text] = len(folded), len(folded)
			folded = append(folded, finding)
			folded[at].Releases, folded[at].Targets = nil, nil
		}
		into := &folded[at]
		into.Releases = add(into.Releases, finding.Releases, at, false)
		into.Targets = add(into.Targets, finding.Targets, at, true)
		into.Outcome = max(into.Outcome, finding.Outcome)
	}
	for _, finding := range folded {
		slices.SortFunc(finding.Releases, compareReleases)
	}
	slices.SortStableFunc(folded, func(a, b Finding) int {
		return cmp.Or(strings.Compare(a.Identity().File, b.Identity().File), cmp.Compare(a.Span.Start, b.Span.Start), strings.Compare(a.Rule, b.Rule))
	})
	return folded
}

func compareReleases(a, b string) int {
	first, _ := release.Parse(a)
	second, _ := release.Parse(b)
	return profile.VersionOf(first).Compare(profile.VersionOf(second))
}

// text joins all that a reader sees of a finding, apart from its releases and targets.
func (f Finding) text() string {
	parts := []string{f.Rule, f.Severity.String(), place(f.Span), f.Subject, f.Message, f.Help}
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
