package merge

import (
	"cmp"
	"slices"
	"strings"

	"ctrdlint/internal/profile"
	"ctrdlint/merge/source"
)

// spellings are the names that go-toml v1 tries for a field, in order.
func spellings(name string) [4]string {
	return [4]string{name, strings.ToLower(name), strings.ToUpper(name), strings.ToLower(name[:1]) + name[1:]}
}

func spelledMember(field *profile.Field, name string) *profile.Field {
	member := foldedMember(field, name)
	if member == nil || member.Name == name {
		return member
	}
	if tried := spellings(member.Name); slices.Contains(tried[:], name) {
		return member
	}
	return nil
}

func firstSpelling(c *cell, name string) *cell {
	if member := c.get(name); member != nil {
		return member
	}
	tried := spellings(name)
	return cmp.Or(c.get(tried[1]), c.get(tried[2]), c.get(tried[3]))
}

// spelledStruct is go-toml v1: of four spellings the first that is there counts, and the rest go unread.
func (d *decoder) spelledStruct(field *profile.Field, c *cell, key Key) *cell {
	decoded, embedded := emptyCopy(c, c.name), newTable("", source.Span{})
	for _, member := range c.members {
		if memberField := spelledMember(field, member.name); memberField == nil {
			if host := embeddedHost(field, c, member.name); host != nil {
				tableIn(embedded, host.Name, member.span).put(member)
			} else {
				d.unknown(member, key.Child(member.name))
			}
		} else if winner := firstSpelling(c, memberField.Name); winner != member {
			member.lose(key.Child(memberField.Name), loss{fate: Shadowed, cause: winner.span})
		} else if value := d.conform(memberField, member, key.Child(memberField.Name)); value != nil {
			value.name = memberField.Name
			decoded.put(value)
		}
	}
	for _, table := range embedded.members {
		decoded.put(d.conform(field.Member(table.name), table, key.Child(table.name)))
	}
	return decoded
}

// embeddedHost returns the unwritten, embedded table that takes a key found in its parent.
func embeddedHost(field *profile.Field, c *cell, name string) *profile.Field {
	for _, host := range field.Members {
		if host.Embedded && spelledMember(host, name) != nil && firstSpelling(c, host.Name) == nil {
			return host
		}
	}
	return nil
}
