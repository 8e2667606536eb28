package show

import "ctrdlint/merge/source"

// Place is where a span starts. Lines and characters count from 1.
type Place struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

// PlaceOf returns the start of a span, or the zero Place.
func PlaceOf(span source.Span) Place {
	if span.IsZero() {
		return Place{}
	}
	return Place{span.File.Name, span.Line(), span.Column()}
}
