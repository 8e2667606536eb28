package show

import (
	"cmp"
	"strings"

	"ctrdlint/merge/source"
)

// Place is where a span starts. Lines and characters count from 1.
type Place struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

// PlaceOf returns the start of a span's origin, or the zero Place.
func PlaceOf(span source.Span) Place {
	if span.IsZero() {
		return Place{}
	}
	span = cmp.Or(span.Origin(), span)
	return Place{span.File.Name, span.Line(), span.Column()}
}

// ShortPlace names a line from containerd's own folder, if the file that is being talked of lies in the same one.
func ShortPlace(span, near source.Span) string {
	const folder = "/containerd/"
	name := "/" + PlaceOf(near).File
	at := strings.LastIndex(name, folder)
	if at < 0 {
		return span.String()
	}
	return strings.TrimPrefix(span.String(), name[1:at+len(folder)])
}
