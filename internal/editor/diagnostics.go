package editor

import (
	"bytes"
	"context"
	"slices"

	"ctrdlint/internal/check"
	"ctrdlint/internal/discover"
	"ctrdlint/internal/report"
	"ctrdlint/internal/text"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

// Diagnostic is a finding on a line that a person can edit, with its sentences masked.
type Diagnostic struct {
	// Span is zero if no stored file accounts for the finding.
	Span     source.Span
	Rule     string
	Severity lint.Severity
	// Message says what is wrong, and Help what to do about it.
	Message, Help string
	// Related are the other lines that take part, and Lost all lines that count for nothing because of it.
	Related, Lost []Related
}

// Related is another line that takes part in a finding.
type Related struct {
	Span    source.Span
	Message string
}

// Diagnostics returns the findings, worst first.
func (a *Analysis) Diagnostics() []Diagnostic {
	if a.Result == nil {
		return nil
	}
	return a.diagnosticsOf(a.Result.Checked.Findings)
}

func (a *Analysis) diagnosticsOf(findings []lint.Finding) []Diagnostic {
	whole := *a.Result.Report
	whole.Findings = report.Wrap(findings)
	diagnostics := make([]Diagnostic, len(findings))
	style := report.Options{ShowSecrets: a.Printer.ShowSecrets, Values: a.Printer.Secrets}
	for i, finding := range report.Worded(&whole, style) {
		made := Diagnostic{
			Span: stored(finding.Span), Rule: finding.Rule, Severity: finding.Severity,
			Message: a.Printer.Line(finding.Message), Help: a.Printer.Line(finding.Help),
		}
		for _, related := range finding.Related {
			line := Related{stored(related.Span), a.Printer.Line(related.Message)}
			if !line.Span.IsZero() {
				made.Related = append(made.Related, line)
			}
			if related.Lost != "" {
				made.addLost(line)
			}
		}
		for _, write := range finding.Writes {
			if write.Fate != merge.InEffect && write.Fate != merge.Undecided && !text.Of(write.Span).IsBuiltin() {
				made.addLost(Related{stored(write.Span), "this line counts for nothing: " + string(write.Fate)})
			}
		}
		if made.Span.IsZero() && len(made.Related) > 0 {
			made.Span = made.Related[0].Span
		}
		diagnostics[i] = made
	}
	return diagnostics
}

// addLost adds a line, unless the diagnostic has it already.
func (d *Diagnostic) addLost(line Related) {
	isSame := func(other Related) bool { return other.Span.String() == line.Span.String() }
	if !line.Span.IsZero() && !isSame(Related{Span: d.Span}) && !slices.ContainsFunc(d.Lost, isSame) {
		d.Lost = append(d.Lost, line)
	}
}

// stored returns the origin of a span, or the zero Span if that is in no file that an editor can open.
func stored(span source.Span) source.Span {
	if span = span.Origin(); span.IsZero() || span.File.Assumed {
		return source.Span{}
	}
	return span
}

// Preview returns the diagnostics after an edit, in a fraction of the time that a new analysis takes. It assembles
// again only the main variant of the targets that are made from the edited file, and keeps all other findings.
// It reports false if there is no such target. buffers has every file that may have changed, by its name in reports.
func (a *Analysis) Preview(ctx context.Context, edited string, buffers map[string][]byte) ([]Diagnostic, bool) {
	nodes := a.Nodes()
	a.lock.Lock()
	defer a.lock.Unlock()
	if ctx.Err() != nil { // A later keystroke has come while an earlier one held the lock.
		return nil, false
	}
	var targets []*discover.Target
	for _, node := range nodes {
		if !isMadeFrom(node.Variant, edited) {
			continue
		}
		patched, err := node.Target.Replayed(edited, buffers)
		if err != nil || isOutdated(patched.Main(newestOf(patched)), buffers) {
			return nil, false
		}
		targets = append(targets, patched.MainOnly())
	}
	if len(targets) == 0 {
		return nil, false
	}
	again := a.Result.Of(targets)
	checked, err := check.Run(again, check.Options{Rules: a.options.Rules, Baseline: a.options.Baseline})
	if err != nil {
		return nil, false
	}
	// Whether a suppression comment is unused, for one, shows only with all targets and variants.
	findings := slices.DeleteFunc(checked.Findings, func(f lint.Finding) bool { return len(f.Targets) == 0 })
	isRedone := func(target string) bool { return slices.Contains(again.Names(), target) }
	later := map[string]*source.File{}
	for name, data := range buffers {
		later[name] = &source.File{Name: name, Data: data}
	}
	for _, old := range a.Result.Checked.Findings {
		if old.When == "" && old.Rule != check.OtherReleases.ID && slices.ContainsFunc(old.Targets, isRedone) {
			continue
		}
		isNew := func(f lint.Finding) bool { return f.Identity() == old.Identity() }
		if kept, isIntact := movedTo(old, later); isIntact && !slices.ContainsFunc(findings, isNew) {
			findings = append(findings, kept)
		}
	}
	return a.diagnosticsOf(findings), true
}

// isOutdated reports whether a variant holds text of an earlier content of some file.
func isOutdated(variant discover.Variant, buffers map[string][]byte) bool {
	return slices.ContainsFunc(variant.Sources(), func(file *source.File) bool {
		data, isOpen := buffers[file.Name]
		return isOpen && !bytes.Equal(data, file.Data)
	})
}

// movedTo returns a finding as it lies in later contents of some files, and false if an edit touches its place.
func movedTo(finding lint.Finding, later map[string]*source.File) (lint.Finding, bool) {
	move := func(span source.Span) (source.Span, bool) {
		if span = span.Origin(); span.IsZero() || later[span.File.Name] == nil {
			return span, true
		}
		return moved(span, later[span.File.Name])
	}
	finding.Related, finding.Writes = slices.Clone(finding.Related), nil
	for i := range finding.Related {
		finding.Related[i].Span, _ = move(finding.Related[i].Span)
	}
	var isIntact bool
	finding.Span, isIntact = move(finding.Span)
	return finding, isIntact
}
