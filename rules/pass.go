package rules

import (
	"iter"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/profile"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

// settingsOf returns the pass's view of the CRI settings.
func settingsOf(pass *lint.Pass) *cri.Settings {
	return lint.Shared(pass, func(pass *lint.Pass) *cri.Settings { return cri.Of(pass.Result) })
}

// has reports whether the pass's release has a behaviour.
func has(pass *lint.Pass, behaviour profile.Range) bool { return behaviour.Has(pass.Result.Release) }

// faults yields the reasons of one kind for which the daemon cannot load its files.
func faults(pass *lint.Pass, kind merge.FaultKind) iter.Seq[merge.Fault] {
	return func(yield func(merge.Fault) bool) {
		for _, fault := range pass.Result.Faults {
			if fault.Kind == kind && !yield(fault) {
				return
			}
		}
	}
}

// see returns a related place, or none for a default, which has no place.
func see(span source.Span, message string) []lint.Related {
	if span.IsZero() {
		return nil
	}
	return []lint.Related{{Span: span, Message: message}}
}
