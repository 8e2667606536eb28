package rules

import (
	"iter"
	"slices"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

// settingsOf returns the pass's view of the values that CRI uses.
func settingsOf(pass *lint.Pass) *cri.Settings { return pass.Start.Config }

// usesCRI reports whether CRI is meant to run, so that its values matter.
func usesCRI(pass *lint.Pass) bool { return settingsOf(pass).Enabled() }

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

type fileIndex map[*source.File]*merge.File

// fileOf returns the loaded or stray file that holds a text, or an empty one.
func fileOf(pass *lint.Pass, text *source.File) *merge.File {
	index := lint.Shared(pass, func(pass *lint.Pass) fileIndex {
		index := fileIndex{}
		for _, file := range slices.Concat(pass.Result.Files, pass.Result.Strays) {
			index[file.Source] = file
		}
		return index
	})
	file := index[text]
	if file != nil {
		return file
	}
	return &merge.File{Source: text}
}

// groupBy splits items into groups of equal key, in the order of their first members.
func groupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, item := range items {
		at, found := index[key(item)]
		if !found {
			at, groups = len(groups), append(groups, nil)
			index[key(item)] = at
		}
		groups[at] = append(groups[at], item)
	}
	return groups
}

// placeOf returns the first of the values that somebody wrote.
func placeOf(values ...*merge.Value) source.Span {
	for _, value := range values {
		if !value.Span().IsZero() {
			return value.Span()
		}
	}
	return source.Span{}
}

// placeOfSet returns the first of the values that is not empty, false or zero.
func placeOfSet(values ...*merge.Value) source.Span {
	isZero := func(value *merge.Value) bool { return tomldoc.IsZero(value.Data()) }
	return placeOf(slices.DeleteFunc(values, isZero)...)
}
