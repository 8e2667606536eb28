package diff

import (
	"slices"
	"strings"

	"ctrdlint/internal/check"
	"ctrdlint/lint"
	"ctrdlint/merge/source"
)

func isUnchecked(finding lint.Finding) bool { return finding.Rule == check.NotChecked.ID }

func withoutUnchecked(findings []lint.Finding) []lint.Finding {
	return slices.DeleteFunc(slices.Clone(findings), isUnchecked)
}

// uncheckedIn returns a run's not-checked findings. A baseline accepts one only while its file stays the same,
// so those count too.
func uncheckedIn(checked *check.Result) []lint.Finding {
	all := slices.Concat(checked.Findings, checked.ByBaseline)
	return slices.DeleteFunc(all, func(finding lint.Finding) bool { return !isUnchecked(finding) })
}

// anchorUnchecked moves a not-checked finding to the first changed line of its file, unless its own has changed.
func (e *Edits) anchorUnchecked(finding lint.Finding) lint.Finding {
	file := finding.Span.File
	first := e.within(source.Span{File: file, End: len(file.Data)})
	if !first.IsZero() {
		first = file.Line(first.Line())
	}
	return e.Anchor(finding, first)
}

// changedUnchecked returns, as warnings, the not-checked findings whose file the other side
// does not have as it stands, or does check.
func changedUnchecked(findings, others []lint.Finding) []lint.Finding {
	seen := map[string]bool{}
	for _, other := range others {
		seen[statementsOf(other.Span.File)] = true
	}
	var changed []lint.Finding
	for _, finding := range findings {
		if !seen[statementsOf(finding.Span.File)] {
			finding.Severity = max(finding.Severity, lint.Warning)
			finding.Message = "this change was not checked: " + finding.Message
			changed = append(changed, finding)
		}
	}
	return changed
}

// statementsOf returns a file's text without blank lines and comments.
func statementsOf(file *source.File) string {
	var kept strings.Builder
	for line := range strings.Lines(string(file.Data)) {
		if isStatement(line) {
			kept.WriteString(strings.TrimRight(line, " \t\r\n") + "\n")
		}
	}
	return kept.String()
}

func isStatement(line string) bool {
	line = strings.TrimSpace(line)
	return line != "" && line[0] != '#'
}

// addUnchecked lists the files that were not understood and have changed, and remembers the others for a remark.
func (r *Report) addUnchecked(before, after []lint.Finding) {
	after = lint.Fold(after)
	remaining := map[string]bool{}
	for _, finding := range after {
		name := finding.Span.File.Name
		if !remaining[name] {
			remaining[name], r.unchecked = true, append(r.unchecked, name)
		}
	}
	list := func(finding lint.Finding, reason string) {
		r.items = append(r.items, item{
			kind: notChecked, name: finding.Span.File.Name, reason: r.printer.Text(reason),
			places: spans(finding.Span), targets: append([]string{}, finding.Targets...),
		})
	}
	for _, finding := range changedUnchecked(after, before) {
		list(finding, finding.Message)
		r.fresh = append(r.fresh, finding)
	}
	for _, finding := range changedUnchecked(lint.Fold(before), after) {
		if !remaining[finding.Span.File.Name] {
			list(finding, "what this file did before the change was not checked")
		}
	}
}
