package report

import (
	"slices"
	"strconv"
	"strings"

	"ctrdlint/internal/show"
	"ctrdlint/lint"
)

func (p *printer) count(severity lint.Severity) int {
	count := 0
	for i := range p.Findings {
		if p.Findings[i].Severity == severity {
			count++
		}
	}
	return count
}

// tally counts the findings, those that were ignored too. The hint follows a count of notes.
func (p *printer) tally(hint string) string {
	var parts []string
	for _, severity := range []lint.Severity{lint.Error, lint.Warning} {
		if count := p.count(severity); count > 0 {
			parts = append(parts, show.Count(count, severity.String()))
		}
	}
	switch {
	case len(parts) > 0:
	case p.Ignored.Existing > 0:
		parts = append(parts, "no new problems")
	default:
		parts = append(parts, "no problems")
	}
	if notes := p.count(lint.Note); notes > 0 {
		parts = append(parts, show.Count(notes, "note")+hint)
	}
	parts = append(parts, p.unknownParts()...)
	for _, ignored := range []struct {
		count int
		why   string
	}{
		{p.Ignored.Comments, "ignored by comments"},
		{p.Ignored.Settings, "ignored by the settings"},
		{p.Ignored.Baseline, "ignored by the baseline"},
		{p.Ignored.Existing, "already on the base"},
	} {
		if ignored.count > 0 {
			parts = append(parts, strconv.Itoa(ignored.count)+" "+ignored.why)
		}
	}
	return strings.Join(parts, ", ")
}

// runLines say what was checked, if that is more than the summary can name, what was skipped and what was assumed.
func (p *printer) runLines() []string {
	var lines []string
	if len(p.nodes) > 1 {
		lines = listed(p.nodes, "checked", node.String)
	}
	skipped := listed(p.Skipped, "skipped", func(file Skipped) string { return file.Path + ": " + file.Reason })
	return slices.Concat(lines, skipped, p.Notices)
}

func listed[T any](items []T, verb string, spell func(T) string) []string {
	var lines []string
	for i, item := range items {
		if i == maxListed {
			return append(lines, verb+" "+strconv.Itoa(len(items)-i)+" more; --format json lists them all")
		}
		lines = append(lines, verb+" "+spell(item))
	}
	return lines
}

func (p *printer) checked() string {
	if len(p.nodes) == 0 {
		return "no node could be checked"
	}
	if len(p.nodes) == 1 {
		return "checked " + p.nodes[0].String()
	}
	return "checked " + show.Count(len(p.nodes), "target")
}

// summary is the last line of a report.
func (p *printer) summary() string { return p.tally("") + "; " + p.checked() }

func isNotChecked(finding *Finding) bool {
	return finding.Rule == "not-checked" || finding.Rule == "template-not-checked"
}

func (p *printer) notChecked() []*Finding {
	var found []*Finding
	for i := range p.Findings {
		if isNotChecked(&p.Findings[i]) {
			found = append(found, &p.Findings[i])
		}
	}
	return found
}

// notCheckedLines name what was not checked, where the notes that say so are hidden.
func (p *printer) notCheckedLines() []string {
	notes := slices.DeleteFunc(p.notChecked(), func(finding *Finding) bool { return finding.Severity > lint.Note })
	return listed(notes, "not checked:", func(finding *Finding) string {
		return finding.Span.String() + ": " + finding.Message
	})
}

// unknownOutcomes counts the targets of which the files do not say how the start ends.
func (p *printer) unknownOutcomes() int {
	count := 0
	for _, each := range p.nodes {
		if each.isUnknown {
			count++
		}
	}
	return count
}

// isPartial reports whether the findings leave something unsaid.
func (p *printer) isPartial() bool { return len(p.unknownParts()) > 0 }

// unknownParts counts what the check could not tell.
func (p *printer) unknownParts() []string {
	var parts []string
	if count := len(p.notChecked()); count > 0 {
		parts = append(parts, show.Count(count, "place")+" not checked")
	}
	if count := p.unknownOutcomes(); count > 0 {
		parts = append(parts, "outcome unknown for "+show.Count(count, "target"))
	}
	if p.Unknowns > 0 {
		parts = append(parts, show.Count(p.Unknowns, "unknown value"))
	}
	return parts
}
