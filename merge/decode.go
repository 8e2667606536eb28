package merge

import (
	"cmp"
	"slices"
	"strings"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/reason"
	"ctrdlint/internal/tomldoc"
	"ctrdlint/merge/source"
)

// decoder holds cells against a release's schema, as go-toml does when it fills containerd's structs.
type decoder struct {
	*simulation

	// inFileOrder is set for a file's own text. Plugin tables are written out again first, which sorts them.
	inFileOrder bool
	// perPod is set for runtime options, where a bad value fails a pod and not the daemon.
	perPod bool
}

// conform returns what the daemon reads of a cell, under the documented names, or nil for nothing.
func (d *decoder) conform(field *profile.Field, c *cell, key Key) *cell {
	switch {
	case field.Kind == profile.Free:
		return c
	case field.IsLeaf():
		return d.leaf(field, c, key)
	case field.Kind == profile.List:
		return d.list(field, c, key)
	case !c.isTable():
		return d.reject(field, c, key)
	case field == d.profile.Plugins:
		return d.pluginTables(c)
	case field.Kind == profile.Map:
		return d.entries(field, c, key)
	case d.has(profile.MatchesAnyCase):
		return d.foldedStruct(field, c, key)
	default:
		return d.spelledStruct(field, c, key)
	}
}

// hollow returns a cell like c with no members yet.
func hollow(c *cell, name string) *cell {
	return &cell{name: name, kind: c.kind, span: c.span, writes: slices.Clip(c.writes), members: make([]*cell, 0, len(c.members))}
}

func (d *decoder) reject(field *profile.Field, c *cell, key Key) *cell {
	return d.rejectAs(c, key, "must be "+field.Kind.String()+", not "+tomldoc.TypeName(c.value()))
}

func (d *decoder) rejectAs(c *cell, key Key, problem string) *cell {
	if d.perPod {
		c.lose(key, loss{Rejected, c.span, reason.RuncOption})
	} else if !c.isRejected() {
		d.fault(FaultType, c.span, "containerd exits, because %s %s", keys.Short(key), problem).Key = key
		c.lose(key, loss{Rejected, c.span, reason.WrongType})
	}
	return nil
}

// pluginTables passes a file's plugin tables on as written: they are decoded after merging.
func (d *decoder) pluginTables(c *cell) *cell {
	tables := hollow(c, "plugins")
	for _, table := range c.members {
		if table.isTable() || !d.has(profile.ReplacesPlugins) {
			tables.put(table)
		} else {
			d.reject(d.profile.Plugins, table, pluginKey(table.name))
		}
	}
	return tables
}

func (d *decoder) entries(field *profile.Field, c *cell, key Key) *cell {
	entries := hollow(c, c.name)
	for _, member := range c.members {
		shape := field.Elem
		if builtIn := field.Member(member.name); builtIn != nil && member.isTable() && d.extendsDefaults(key) &&
			(!builtIn.IsLeaf() || d.has(profile.IgnoresEmptyTableForValue)) {
			shape = builtIn
		}
		if entry := d.conform(shape, member, key.Child(member.name)); entry != nil {
			entries.put(entry)
		} else if shape == field.Elem && d.isIgnoredHeader(shape, member) {
			entries.put(&cell{name: member.name, data: shape.Default, span: member.span, derived: true})
		}
	}
	return entries
}

// extendsDefaults reports whether a written entry of the map at key adds to the default entry of its name.
func (s *simulation) extendsDefaults(key Key) bool {
	return key[0] == "plugins" && s.has(profile.ExtendsDefaultMaps)
}

func (d *decoder) list(field *profile.Field, c *cell, key Key) *cell {
	items := c.members
	switch array, isArray := c.data.([]any); {
	case c.kind == tableArrayValue:
	case c.isTable() && d.has(profile.TakesTableForList):
		items = []*cell{c.renamed("0")}
	case !isArray || len(array) > 0 || d.profile.Dialect == tomldoc.V1:
		return d.reject(field, c, key)
	}
	list := hollow(c, c.name)
	list.kind = tableArrayValue
	for _, item := range items {
		list.put(d.conform(field.Elem, item, key.Child(item.name)))
	}
	return list
}

func (d *decoder) unknown(c *cell, key Key) {
	how := loss{fate: UnknownKey, cause: c.span}
	if d.perPod {
		how.reason = reason.RuncOption
	} else if d.has(profile.PanicsOnEscapedUnknownKey) && d.isEscaped(c) {
		d.fault(FaultSyntax, c.span, "an unknown key that is spelled with an escape makes this release's parser panic")
	}
	c.lose(key, how)
}

func (d *decoder) isEscaped(c *cell) bool {
	if !d.inFileOrder {
		return strings.ContainsAny(c.name, "'\n\r")
	}
	name, _, _ := strings.Cut(c.span.Text(), "=")
	return strings.Contains(name, `\`) && !strings.Contains(name, c.name)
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

// inWrittenOrder is the order in which go-toml writes a table out: values, then tables, each by name.
func inWrittenOrder(a, b *cell) int {
	return cmp.Or(cmp.Compare(min(a.kind, tableValue), min(b.kind, tableValue)), cmp.Compare(a.name, b.name))
}

// foldedStruct is go-toml v2: any letter case matches, and spellings are decoded one over another.
func (d *decoder) foldedStruct(field *profile.Field, c *cell, key Key) *cell {
	members := c.members
	if !d.inFileOrder {
		members = slices.SortedFunc(slices.Values(members), inWrittenOrder)
	}
	decoded := hollow(c, c.name)
	for _, member := range members {
		memberField := foldedMember(field, member.name)
		if memberField == nil {
			d.unknown(member, key.Child(member.name))
			continue
		}
		if items := decoded.get(memberField.Name).all(); memberField.Kind == profile.List && member.isTable() && len(items) > 0 {
			// A [header] for a list that another spelling has filled goes on with its last item.
			last := items[len(items)-1]
			mergeByKey(last, d.conform(memberField.Elem, member, key.Child(memberField.Name, last.name)), key.Child(memberField.Name, last.name), Shadowed)
			continue
		}
		value := d.conform(memberField, member, key.Child(memberField.Name))
		if value == nil {
			continue
		}
		value.name = memberField.Name
		if decoded.get(value.name) == nil {
			decoded.put(value)
		} else {
			mergeByKey(decoded, &cell{span: c.span, members: []*cell{value}}, key, Shadowed)
		}
	}
	return decoded
}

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
	decoded, embedded := hollow(c, c.name), newTable("", source.Span{})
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
