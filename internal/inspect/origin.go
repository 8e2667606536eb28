package inspect

import (
	"cmp"
	"slices"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/show"
	"ctrdlint/internal/text"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

// origin says where a value comes from.
func (v View) origin(value *merge.Value) string {
	var parts []string
	if value.HasPlaceholder() {
		parts = append(parts, "unknown")
	}
	if value.Unused() {
		parts = append(parts, "printed but unused")
	}
	if flag, found := v.flagOf(value); found {
		parts = append(parts, "the daemon's --"+flag.Name+" flag", flag.Span.String())
		return strings.TrimSuffix(strings.Join(parts, ", "), ", ")
	}
	for _, write := range value.Writes() {
		parts = append(parts, originOfWrite(write, source.Span.String))
	}
	switch {
	case len(parts) > 0:
		return strings.Join(parts, ", ")
	case !value.Span().IsZero():
		return "set by the migration of " + value.Span().String()
	default:
		return "default"
	}
}

// flagOf returns the option of the daemon's command line that sets a value, if one does.
func (v View) flagOf(value *merge.Value) (merge.Flag, bool) {
	for _, flag := range slices.Backward(v.Node.Flags) {
		if flag.Span == value.Span() && flag.Value == value.Text() && strings.HasSuffix(flag.Name, value.Name()) {
			return flag, true
		}
	}
	return merge.Flag{}, false
}

// originOfWrite names the line that makes a write, and the definition that supplies its value if that is another.
func originOfWrite(write *merge.Write, place func(source.Span) string) string {
	switch definition := definitionOf(write); {
	case text.Of(write.Span).IsBuiltin() && write.Span.Origin().IsZero():
		return "built in"
	case text.Of(write.Span).IsBuiltin():
		return "built in, by " + place(write.Span)
	case !definition.IsZero():
		return place(write.Span) + " from " + place(definition)
	default:
		return place(write.Span)
	}
}

// definitionOf returns the place from which a write gets its value, or the zero Span if that is its own line.
func definitionOf(write *merge.Write) source.Span {
	for _, piece := range text.Of(write.ValueSpan) {
		isKnown := piece.Kind == text.Literal || piece.Kind == text.Derived
		if isKnown && strings.TrimSpace(piece.Data) != "" && piece.Span.String() != write.Span.String() &&
			write.Span.File.Assembly != nil {
			return piece.Span
		}
	}
	return source.Span{}
}

// Caveats say what the view of an assembled node leaves open.
func (v View) Caveats() []string {
	var caveats []string
	if count := v.Result.UnknownValues(); count > 0 {
		caveats = append(caveats,
			"the files leave "+show.Count(count, "value")+" unknown, each shown as <unknown: NAME>")
	}
	node := plan.Of(v.Node.FS)
	if node == nil {
		return caveats
	}
	for _, step := range node.NotChecked {
		caveats = append(caveats, cmp.Or(step.Span.String(), "a step")+" was not checked, because "+step.Why)
	}
	return caveats
}
