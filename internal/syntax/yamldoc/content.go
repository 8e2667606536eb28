package yamldoc

import (
	"go.yaml.in/yaml/v3"

	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// Content returns a scalar's value, with the place of each byte. It is empty for null, a list or a map.
func (n Node) Content() text.Text {
	if n.Text() == "" {
		return nil
	}
	value, file := resolved(n.value), n.places.file
	raw := source.Span{File: file, Start: n.places.offset(value), End: len(file.Data)}
	if value.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		raw.Start = file.Line(raw.Line() + 1).Start
	}
	return text.Unquote(raw, n.Text())
}
