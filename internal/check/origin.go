package check

import (
	"cmp"
	"slices"
	"strings"

	"ctrdlint/internal/text"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

// atOrigins returns a variant's findings, each on the lines that a person would edit.
func (v Variant) atOrigins() []lint.Finding {
	if v.Built.IsStored() {
		return slices.Clone(v.Findings)
	}
	return v.moved(v.Findings)
}

func (v Variant) moved(inner []lint.Finding) []lint.Finding {
	var findings []lint.Finding
	for _, finding := range inner {
		if moved, ok := v.atOrigin(finding); ok {
			findings = append(findings, moved)
		}
	}
	return findings
}

// atOrigin moves a finding from the node's files to the repository's. It reports false for one that
// is only about the text of containerd or a distribution, which nobody here can edit.
func (v Variant) atOrigin(finding lint.Finding) (lint.Finding, bool) {
	inner := finding.Span
	own, others := placesOf(inner, !isAboutKeys(finding))
	var related []lint.Related
	for _, other := range others {
		related = append(related, lint.Related{Span: other, Message: takesPart})
	}
	for _, each := range finding.Related {
		if !each.Span.IsZero() && each.Span.File.Assumed {
			continue
		}
		place, _ := placesOf(each.Span, false)
		if own.IsZero() && !place.IsZero() {
			own, finding.Label = place, each.Message
		} else if !place.IsZero() || each.Lost != "" {
			each.Span = cmp.Or(place, each.Span.Origin())
			related = append(related, each)
		}
	}
	if own.IsZero() && finding.Severity > lint.Note {
		own = cmp.Or(inner.Origin(), v.Built.Place())
	}
	for i := range related {
		related[i].Span = cmp.Or(related[i].Span, own)
	}
	finding.Span, finding.Related = own, related
	finding.Consequences = v.moved(finding.Consequences)
	return finding, !own.IsZero()
}

// placesOf returns the place in the repository that makes a span, and the other lines that take part.
// If byValue is set and a variable's definition supplies the value, that comes first.
func placesOf(span source.Span, byValue bool) (own source.Span, others []source.Span) {
	if span.IsZero() || span.File.Assembly == nil {
		return span, nil
	}
	var places []source.Span
	add := func(place source.Span) int {
		at := slices.IndexFunc(
			places,
			func(other source.Span) bool { return other.File == place.File && other.Line() == place.Line() },
		)
		if at < 0 {
			places = append(places, place)
			return len(places) - 1
		}
		places[at].Start, places[at].End = min(places[at].Start, place.Start), max(places[at].End, place.End)
		return at
	}
	first := 0
	for _, piece := range text.Of(span) {
		if piece.Span.IsZero() || strings.TrimSpace(piece.Data) == "" {
			continue
		}
		at := add(piece.Span)
		if !piece.Via.IsZero() {
			add(piece.Via)
			if byValue && piece.Kind != text.Unknown && first == 0 {
				first = at
			}
		}
	}
	if len(places) == 0 {
		return source.Span{}, nil
	}
	own = places[first]
	const mostOthers = 4
	others = slices.Delete(places, first, first+1)
	return own, others[:min(len(others), mostOthers)]
}

// isAboutKeys reports whether a finding concerns only lines that containerd ignores, whatever their values.
func isAboutKeys(finding lint.Finding) bool {
	return len(finding.Writes) > 0 && !slices.ContainsFunc(finding.Writes, func(write *merge.Write) bool {
		return isAlive(write) || write.Fate == merge.Rejected
	})
}

func isAlive(write *merge.Write) bool {
	return write.Fate == merge.InEffect || write.Fate == merge.Undecided
}

// Origins returns the lines of the repository that make some places of a node's files.
func Origins(spans []source.Span) []source.Span {
	var origins []source.Span
	for _, span := range spans {
		own, others := placesOf(span, true)
		if own = cmp.Or(own, span.Origin()); !own.IsZero() {
			origins = append(append(origins, own), others...)
		}
	}
	return origins
}
