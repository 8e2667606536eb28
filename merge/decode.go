package merge

import (
	"slices"
	"strings"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/syntax/tomldoc"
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
	case c.isUntyped() && field.IsLeaf():
		return c.asUnknown(field)
	case c.isUntyped():
		d.leaveOpen(c, key)
		return nil
	case field.IsLeaf():
		return d.leaf(field, c, key)
	case field.Kind == profile.List:
		return d.list(field, c, key)
	case !c.isTable():
		return d.reject(field, c, key)
	case d.isPlugins(field):
		return d.pluginTables(c)
	case field.Kind == profile.Map:
		return d.entries(field, c, key)
	case d.has(profile.MatchesAnyCase):
		return d.foldedStruct(field, c, key)
	default:
		return d.spelledStruct(field, c, key)
	}
}

// emptyCopy returns a cell like c with no members yet.
func emptyCopy(c *cell, name string) *cell {
	members := make([]*cell, 0, len(c.members))
	return &cell{name: name, kind: c.kind, span: c.span, writes: slices.Clip(c.writes), members: members}
}

func (d *decoder) reject(field *profile.Field, c *cell, key Key) *cell {
	return d.rejectAs(c, key, "must be "+field.Kind.String()+", not "+tomldoc.TypeName(c.value()))
}

func (d *decoder) rejectAs(c *cell, key Key, problem string) *cell {
	if d.perPod {
		c.lose(key, loss{Rejected, c.span, ReasonRuncOption})
	} else if !c.isRejected() {
		d.fault(FaultType, c.span, "containerd exits, because %s %s", keys.Short(key), problem).Key = key
		c.lose(key, loss{Rejected, c.span, ReasonWrongType})
	}
	return nil
}

// isPlugins reports whether a field is the [plugins] table, which only a file's own text has.
func (d *decoder) isPlugins(field *profile.Field) bool {
	return d.inFileOrder && field.Name == "plugins"
}

// pluginTables passes a file's plugin tables on as written: they are decoded after merging.
func (d *decoder) pluginTables(c *cell) *cell {
	tables := emptyCopy(c, "plugins")
	for _, table := range c.members {
		switch {
		case table.isTable() || !d.has(profile.ReplacesPlugins):
			tables.put(table)
		case table.isUntyped():
			d.leaveOpen(table, pluginKey(table.name))
		default:
			d.reject(d.profile.Plugins, table, pluginKey(table.name))
		}
	}
	return tables
}

func (d *decoder) entries(field *profile.Field, c *cell, key Key) *cell {
	entries := emptyCopy(c, c.name)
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
	list := emptyCopy(c, c.name)
	list.kind = tableArrayValue
	for _, item := range items {
		list.put(d.conform(field.Elem, item, key.Child(item.name)))
	}
	return list
}

func (d *decoder) unknown(c *cell, key Key) {
	how := loss{fate: UnknownKey, cause: c.span}
	if d.perPod {
		how.reason = ReasonRuncOption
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
