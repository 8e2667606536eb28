package report

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"ctrdlint/internal/discover"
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
	case len(p.nodes) == 0, p.unknownOutcomes() == len(p.nodes) && len(p.notChecked()) > 0:
		parts = append(parts, "no findings in what could be checked")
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
// Unless notes are shown, each list is short.
func (p *printer) runLines() []string {
	most := maxRemarks
	if p.ShowNotes {
		most = maxListed
	}
	skipped := listed(p.Skipped, most, "skipped", func(file Skipped) string { return file.Path + ": " + file.Reason })
	notices := p.Notices
	if left := len(notices) - 2*most; left > 1 {
		notices = append(slices.Clip(notices[:2*most]), show.Count(left, "more remark")+"; --format json lists them all")
	}
	return slices.Concat(p.nodeLines(), skipped, notices, p.fileLines())
}

// nodeLines list the targets that share their releases and outcomes together, worst first, so that no cut hides a failure.
func (p *printer) nodeLines() []string {
	if len(p.nodes) < 2 {
		return nil
	}
	var groups []node
	names := map[string][]string{}
	for _, each := range p.nodes {
		if each.harm == 0 && each.isChosen { // The remark on its release names it.
			continue
		}
		releases := show.List(each.releases)
		if names[releases] == nil {
			groups = append(groups, each)
		}
		names[releases] = append(names[releases], each.name)
	}
	slices.SortStableFunc(groups, func(a, b node) int { return cmp.Compare(b.harm, a.harm) })
	return listed(groups, maxListed, "checked", func(group node) string {
		most := maxRemarks
		if group.harm > 0 {
			most = maxListed
		}
		group.name = show.ListUpTo(names[show.List(group.releases)], most)
		return group.String()
	})
}

func (p *printer) fateCounts() map[discover.Fate]int {
	counts := map[discover.Fate]int{discover.Read: 0, discover.Irrelevant: 0, discover.Excluded: 0, discover.NotChecked: 0}
	for _, group := range p.Files {
		counts[group.Fate] += group.Count
	}
	return counts
}

// fileLines count the fates of the files, unless every one was read.
func (p *printer) fileLines() []string {
	var parts []string
	counts := p.fateCounts()
	for _, fate := range []discover.Fate{discover.Read, discover.Irrelevant, discover.Excluded, discover.NotChecked} {
		if counts[fate] > 0 {
			parts = append(parts, strconv.Itoa(counts[fate])+" "+strings.ReplaceAll(string(fate), "-", " "))
		}
	}
	if counts[discover.Irrelevant]+counts[discover.Excluded]+counts[discover.NotChecked] == 0 {
		return nil
	}
	return []string{"files: " + strings.Join(parts, ", ")}
}

func listed[T any](items []T, most int, verb string, spell func(T) string) []string {
	var lines []string
	for i, item := range items {
		if i == most && len(items) > most+1 {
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
		return "checked " + p.nodes[0].String() + p.endOfLife()
	}
	return "checked " + show.Count(len(p.nodes), "target") + p.endOfLife()
}

// endOfLife says which targets pass only on a guessed release that is no longer supported.
func (p *printer) endOfLife() string {
	var names []string
	for _, target := range p.Targets {
		if target.FailsIfSupported {
			names = append(names, target.Name)
		}
	}
	switch {
	case len(names) == 0:
		return ""
	case len(p.nodes) == 1:
		return ", which has reached its end of life; every supported series would fail it"
	default:
		return "; every supported series of containerd would fail " + show.ListUpTo(names, 3)
	}
}

// summary is the last line of a report.
func (p *printer) summary() string { return p.tally("") + "; " + p.checked() }

func isNotChecked(finding *Finding) bool {
	return finding.Rule == "not-checked" || finding.Rule == "template-not-checked" ||
		finding.Rule == "policy" && finding.Severity == lint.Note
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
	return listed(notes, maxListed, "not checked:", func(finding *Finding) string {
		return finding.Span.String() + ": " + finding.Message
	})
}

// silencedLines name the findings that the change under review silences, with its reasons.
func (p *printer) silencedLines() []string {
	return listed(p.Silenced, maxListed, "newly silenced:", func(finding lint.Finding) string {
		return p.sentence(finding.Span.String() + ": " + finding.Rule + ": " + finding.Message + "; " + finding.Help)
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
