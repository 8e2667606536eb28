package check

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"ctrdlint/internal/settings"
	"ctrdlint/internal/show"
	"ctrdlint/lint"
	"ctrdlint/merge/source"
)

// takesPart is what a finding says of the other lines that make its text.
const takesPart = "also comes from this line"

// accepts reports whether an entry has seen all that a finding says. Entries that name no
// releases come from before those were stored, and accept any loss, release and outcome.
func (b *baseline) accepts(entry settings.Accepted, finding lint.Finding) bool {
	worst, _ := lint.ParseSeverity(entry.Severity)
	if entry.Count == 0 || isBreach(finding) || finding.Severity > worst {
		return false
	}
	if len(entry.Lines) == 0 {
		return len(entry.Targets) == 0 || isSubset(finding.Targets, b.targetsOf(entry))
	}
	seen := b.describe(finding)
	return settings.WorseOutcome(entry.Outcome, seen.Outcome) == entry.Outcome &&
		isSubset(seen.Lines, entry.Lines) &&
		isSubset(seen.Lost, entry.Lost) &&
		(len(entry.Targets) == 0 || isSubset(seen.Targets, b.targetsOf(entry))) &&
		(len(entry.Texts) == 0 || isSubset(seen.Texts, entry.Texts))
}

// targetsOf returns the sorted names of the targets that an entry means.
func (b *baseline) targetsOf(entry settings.Accepted) []string {
	var names []string
	for _, name := range entry.Targets {
		names = append(names, b.set.Meant(name)...)
	}
	slices.Sort(names)
	return names
}

// digestOf tells apart the findings that have no subject by the text of their line, without its secrets.
func (b *baseline) digestOf(span source.Span) string {
	line := strings.Join(strings.Fields(span.File.Line(span.Line()).Text()), " ")
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(b.storable(line))))
}

// isSubset reports whether all names are in a sorted list.
func isSubset(names, sorted []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		_, listed := slices.BinarySearch(sorted, name)
		return !listed
	})
}

// describe returns the entry that accepts just one finding.
func (b *baseline) describe(finding lint.Finding) settings.Accepted {
	id := b.identify(finding)
	entry := settings.Accepted{
		Rule: id.Rule, File: id.File, Subject: id.Subject, Severity: finding.Severity.String(), Count: 1,
	}
	if id.Subject == "" && finding.Outcome != lint.OK {
		entry.Texts = []string{b.digestOf(finding.Span)}
	}
	if finding.Outcome != lint.OK {
		entry.Outcome = finding.Outcome.String()
	}
	for _, number := range finding.Releases {
		entry.Lines = append(entry.Lines, lineOf(number))
	}
	for _, related := range finding.Related {
		if related.Lost != "" {
			entry.Lost = append(entry.Lost, b.storable(related.Lost))
		}
	}
	// Other targets are named after the path that was typed, which differs from run to run.
	entry.Targets = slices.DeleteFunc(slices.Clone(finding.Targets), func(name string) bool {
		declared, _, _ := strings.Cut(name, "#")
		return !b.declared[name] && !b.declared[declared]
	})
	return entry
}

// lineOf returns "1.7" for "1.7.27".
func lineOf(number string) string { return number[:strings.LastIndexByte(number, '.')] }

// storable returns a name as a file that is committed may hold it.
func (b *baseline) storable(name string) string {
	return show.Unknowns(b.secrets.Text(strings.ToValidUTF8(name, "?")))
}

// joined returns the entry that accepts what either of two does.
func joined(a, b settings.Accepted) settings.Accepted {
	union := func(x, y []string) []string { return slices.Compact(slices.Sorted(slices.Values(slices.Concat(x, y)))) }
	first, _ := lint.ParseSeverity(a.Severity)
	second, _ := lint.ParseSeverity(b.Severity)
	b.Severity, b.Count = max(first, second).String(), max(a.Count, b.Count)
	b.Outcome = settings.WorseOutcome(a.Outcome, b.Outcome)
	b.Targets, b.Lines, b.Lost = union(a.Targets, b.Targets), union(a.Lines, b.Lines), union(a.Lost, b.Lost)
	b.Texts = union(a.Texts, b.Texts)
	return b
}
