package merge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ctrdlint/internal/profile"
	"ctrdlint/internal/syntax/tomldoc"
)

// foldedStruct is go-toml v2: any letter case matches, and spellings are decoded one over another.
func (d *decoder) foldedStruct(field *profile.Field, c *cell, key Key) *cell {
	members := c.members
	if !d.inFileOrder {
		members = slices.SortedFunc(slices.Values(members), inWrittenOrder)
	}
	decoded := emptyCopy(c, c.name)
	for _, member := range members {
		if memberField := foldedMember(field, member.name); memberField == nil {
			d.unknown(member, key.Child(member.name))
		} else if earlier := decoded.get(memberField.Name); earlier != nil {
			d.decodeOver(*memberField, earlier, member, key.Child(memberField.Name))
		} else if value := d.conform(memberField, member, key.Child(memberField.Name)); value != nil {
			value.name = memberField.Name
			decoded.put(value)
		}
	}
	return decoded
}

// decodeOver decodes a second spelling of a key into what the first one left.
func (d *decoder) decodeOver(field profile.Field, earlier, later *cell, key Key) {
	switch {
	case field.Kind == profile.List && later.isTable() && len(earlier.members) > 0:
		// A [header] for a list that has items goes on with the last.
		field, earlier = *field.Elem, earlier.members[len(earlier.members)-1]
		key = key.Child(earlier.name)
	case field.Kind == profile.Strings && !tomldoc.IsZero(earlier.data) && d.isEmptyHeader(later):
		later.lose(key, loss{fate: ZeroIgnored}) // The header goes on with the last string, and adds nothing.
		return
	case field.IsLeaf():
		field.Default = earlier.data
	case d.inFileOrder && (field.Kind == profile.Map || d.isPlugins(&field)):
		d.dropReassigned(earlier, later, key, field.Kind != profile.Map)
	}
	if value := d.conform(&field, later, key); value != nil {
		mergeCell(earlier, value.renamed(earlier.name), key, Shadowed)
	}
}

// dropReassigned takes out the entries of a map that a later `name = {...}` assigns anew, where a header would add to
// them.
func (d *decoder) dropReassigned(earlier, later *cell, key Key, deep bool) {
	for _, entry := range later.members {
		same := earlier.get(entry.name)
		_, isArray := same.value().([]any)
		switch {
		case entry.node.Inline:
			earlier.take(entry.name).lose(key.Child(entry.name), loss{fate: Shadowed, cause: entry.span})
		case deep && same.isTable():
			d.dropReassigned(same, entry, key.Child(entry.name), true)
		case isArray && entry.kind == tableArrayValue && d.has(profile.PanicsOnReopenedArray):
			const message = "an array under two spellings of `plugins` makes this release's parser panic"
			d.fault(FaultSyntax, entry.span, message).Other = same.span
		}
	}
}

// asHeader returns what the decoder sees of a plugin that is set to an array of one item: the text [item].
func asHeader(plugin *cell) *cell {
	items, _ := plugin.data.([]any)
	if len(items) != 1 {
		return plugin
	}
	header := &cell{kind: tableValue, span: plugin.span, writes: plugin.writes}
	if inner, _ := items[0].([]any); len(inner) == 1 {
		items, header.kind, header.members = inner, tableArrayValue, []*cell{newTable("0", plugin.span)}
	}
	switch items[0].(type) {
	case []any, map[string]any:
		return plugin
	default:
		header.name = fmt.Sprint(items[0])
		return &cell{name: plugin.name, kind: tableValue, span: plugin.span, members: []*cell{header}}
	}
}

// inWrittenOrder is the order in which go-toml writes a table out: values, then tables, each by name.
func inWrittenOrder(a, b *cell) int {
	return cmp.Or(cmp.Compare(min(a.kind, tableValue), min(b.kind, tableValue)), cmp.Compare(a.name, b.name))
}

func foldedMember(field *profile.Field, name string) *profile.Field {
	if member := field.Member(name); member != nil {
		return member
	}
	for _, member := range field.Members {
		if strings.EqualFold(member.Name, name) {
			return member
		}
	}
	return nil
}
