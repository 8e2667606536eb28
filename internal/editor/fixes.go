package editor

import (
	"slices"

	"ctrdlint/internal/fix"
	"ctrdlint/lint"
	"ctrdlint/merge/source"
)

// fixEffort is what one request may simulate, in bytes of input. A person has asked, and waits.
const fixEffort fix.Effort = 16 << 20

// Fix is a patch that is proved to do away with one finding.
type Fix struct {
	Diagnostic Diagnostic
	Edits      []fix.Edit
}

// Fixes returns those of the findings that have a place on the lines of a span.
func (a *Analysis) Fixes(at source.Span) []Fix {
	if a.Result == nil {
		return nil
	}
	lines := RangeOf(at)
	isHere := func(span source.Span) bool {
		if span = stored(span); span.IsZero() || span.File.Name != at.File.Name {
			return false
		}
		own := RangeOf(span)
		return own.Start.Line <= lines.End.Line && lines.Start.Line <= own.End.Line
	}
	findings := slices.DeleteFunc(slices.Clone(a.Result.Checked.Findings), func(f lint.Finding) bool {
		return !isHere(f.Span) && !slices.ContainsFunc(f.Related, func(r lint.Related) bool { return isHere(r.Span) })
	})
	a.lock.Lock()
	defer a.lock.Unlock()
	var fixes []Fix
	for i, edits := range fix.Offers(a.Result.Set, findings, fix.Options{Rules: a.options.Rules, Notes: true}, fixEffort) {
		if len(edits) > 0 {
			fixes = append(fixes, Fix{a.diagnosticsOf(findings[i : i+1])[0], edits})
		}
	}
	return fixes
}
