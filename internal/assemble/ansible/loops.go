package ansible

import (
	"cmp"
	"strings"

	"ctrdlint/internal/assemble/template"
	"ctrdlint/internal/assemble/template/jinja"
	"ctrdlint/merge/source"
)

// turns returns a frame for each turn of a task's loop, or the one frame if it has none.
func (r *replay) turns(t *task, f frame) []frame {
	if t.loopKind == "" {
		return []frame{f}
	}
	var frames []frame
	for _, turn := range r.e.Turns(r.variablesAt(f).loopItems(t), t.at) {
		inner := f.withItem(t.loopVariable(), turn.Value)
		if index := t.loopControl.Get("index_var").Text.String(); index != "" {
			inner = inner.withItem(index, template.NewInt(int64(turn.Index), t.at))
		}
		frames = append(frames, inner)
	}
	return frames
}

func (t *task) loopVariable() string {
	return cmp.Or(t.loopControl.Get("loop_var").Text.String(), "item")
}

func (v *variables) loopItems(t *task) value {
	written := v.expand(t.loop)
	if t.loopKind == "loop" {
		return written
	}
	if items, isModelled := v.itemsOf(lastPart(strings.TrimPrefix(t.loopKind, "with_")), written, t.at); isModelled {
		return items
	}
	return v.e.Unknown(t.loop.At)
}

// itemsOf returns the list that a lookup plugin makes of some terms, and reports whether the plugin is modelled.
func (v *variables) itemsOf(plugin string, terms value, at source.Span) (value, bool) {
	var items []value
	switch {
	case plugin == "first_found":
		items = []value{v.firstFound(terms, at)}
	case terms.IsOpaque() || plugin == "list":
		return terms, true
	case plugin == "items" && terms.Kind == template.Map:
		items = terms.Keys()
	case plugin == "items":
		for _, item := range asList(terms) {
			items = append(items, asList(item)...)
			terms = terms.From(item)
		}
	case plugin == "dict":
		for _, each := range asList(terms) {
			for key, content := range each.All() {
				pair := template.NewMap(key.At)
				pair.Set("key", key)
				pair.Set("value", content)
				items = append(items, pair)
			}
		}
	case plugin == "fileglob":
		for _, pattern := range asList(terms) {
			for _, name := range v.frame.glob(v.node.Repo, "files", v.e.Print(pattern).String()) {
				items = append(items, onController(name, pattern.At))
			}
		}
	default:
		filter := map[string]string{"nested": "product", "together": "zip_longest", "subelements": "subelements"}[plugin]
		if filter == "" || len(terms.Items()) == 0 {
			return value{}, false
		}
		return jinja.Filter(v.e, filter, template.Args{List: terms.Items(), At: at}), true
	}
	return template.NewList(items, at).From(terms), true
}

func asList(v value) []value {
	if v.Kind == template.List {
		return v.Items()
	}
	return []value{v}
}
