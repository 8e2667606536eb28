package ansible

import (
	"cmp"

	"ctrdlint/internal/assemble/template"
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
	var items []value
	switch {
	case t.loopKind == "with_first_found":
		items = []value{v.firstFound(written, t.at)}
	case written.IsOpaque() || t.loopKind == "loop" || t.loopKind == "with_list":
		return written
	case t.loopKind == "with_items" && written.Kind == template.Map:
		items = written.Keys()
	case t.loopKind == "with_items":
		for _, item := range asList(written) {
			items = append(items, asList(item)...)
			written = written.From(item)
		}
	case t.loopKind == "with_dict":
		for _, each := range asList(written) {
			for key, content := range each.All() {
				pair := template.NewMap(key.At)
				pair.Set("key", key)
				pair.Set("value", content)
				items = append(items, pair)
			}
		}
	case t.loopKind == "with_fileglob":
		for _, pattern := range asList(written) {
			for _, name := range v.frame.glob(v.node.Repo, "files", v.e.Print(pattern).String()) {
				items = append(items, onController(name, pattern.At))
			}
		}
	default:
		return v.e.Unknown(t.loop.At)
	}
	return template.NewList(items, t.at).From(written)
}

func asList(v value) []value {
	if v.Kind == template.List {
		return v.Items()
	}
	return []value{v}
}
