package merge

import (
	"cmp"
	"slices"
	"strings"

	"ctrdlint/internal/profile"
)

// foldedStruct is go-toml v2: any letter case matches, and spellings are decoded one over another.
func (d *decoder) foldedStruct(field *profile.Field, c *cell, key Key) *cell {
	members := c.members
	if !d.inFileOrder {
		members = slices.SortedFunc(slices.Values(members), inWrittenOrder)
	}
	decoded := hollow(c, c.name)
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
	case field.IsLeaf():
		field.Default = earlier.data
	case d.inFileOrder && (field.Kind == profile.Map || d.isPlugins(&field)):
		dropReassigned(earlier, later, key, field.Kind != profile.Map)
	}
	if value := d.conform(&field, later, key); value != nil {
		mergeCell(earlier, value.renamed(earlier.name), key, Shadowed)
	}
}

// dropReassigned takes out the entries of a map that a later `name = {...}` assigns anew, where a header would add to them.
func dropReassigned(earlier, later *cell, key Key, deep bool) {
	for _, entry := range later.members {
		if same := earlier.get(entry.name); entry.node.Inline {
			earlier.take(entry.name).lose(key.Child(entry.name), loss{fate: Shadowed, cause: entry.span})
		} else if deep && same.isTable() {
			dropReassigned(same, entry, key.Child(entry.name), true)
		}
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
