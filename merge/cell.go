package merge

import (
	"slices"
	"strconv"

	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge/source"
)

// cell is a value on its way through merging and migration, with the writes that it carries.
type cell struct {
	name    string
	kind    valueKind
	data    any
	members []*cell
	byName  map[string]*cell
	writes  []*Write
	span    source.Span
	// node is the text that the cell was read from; nil for one that a migration made.
	node *tomldoc.Node
	// derived marks a value that a migration made up. Its writes, if any, have their own cell elsewhere.
	derived bool
}

// cellOf turns a parsed value into cells, and appends a Write for each assignment.
func cellOf(entry *tomldoc.Entry, key Key, writes *[]*Write) *cell {
	node := entry.Value
	c := &cell{name: entry.Name, span: entry.Span, node: node}
	switch {
	case node.Kind == tomldoc.Table:
		c.kind, c.members = tableValue, make([]*cell, 0, len(node.Entries))
		if !node.Inline {
			c.span = node.Span
		}
		for _, member := range node.Entries {
			c.put(cellOf(member, key.Child(member.Name), writes))
		}
	case holdsTablesOnly(node):
		c.kind = tableArrayValue
		for i, item := range node.Items {
			name := strconv.Itoa(i)
			itemEntry := &tomldoc.Entry{Name: name, Span: item.Span, Header: entry.Header, Value: item}
			c.put(cellOf(itemEntry, key.Child(name), writes))
		}
	default:
		c.data = node.Data()
	}
	if len(c.members) == 0 && len(key) > 0 {
		write := &Write{Span: c.span, ValueSpan: node.Span, Header: entry.Header, Key: key, Moved: key, Data: c.value()}
		write.Unknown = isUnknownValue(node)
		for _, item := range node.Items {
			write.Items = append(write.Items, item.Span)
		}
		c.writes, *writes = []*Write{write}, append(*writes, write)
	}
	return c
}

func holdsTablesOnly(array *tomldoc.Node) bool {
	isValue := func(item *tomldoc.Node) bool { return item.Kind != tomldoc.Table }
	return len(array.Items) > 0 && !slices.ContainsFunc(array.Items, isValue)
}

func newTable(name string, span source.Span) *cell {
	return &cell{name: name, kind: tableValue, span: span}
}

func (c *cell) isTable() bool { return c != nil && c.kind == tableValue }

// value returns a leaf's data, or an empty placeholder of the right TOML type for anything else.
func (c *cell) value() any {
	switch {
	case c == nil:
		return nil
	case c.kind == tableValue:
		return map[string]any{}
	case c.kind == tableArrayValue:
		return []any{}
	default:
		return c.data
	}
}

// all returns a table's members. It may be called on nil.
func (c *cell) all() []*cell {
	if c == nil {
		return nil
	}
	return c.members
}

// get follows names through nested tables. It may be called on nil.
func (c *cell) get(names ...string) *cell {
	for _, name := range names {
		if c == nil {
			return nil
		}
		c = c.member(name)
	}
	return c
}

// indexFrom is the size at which a table gets an index; a scan is faster below it.
const indexFrom = 12

func (c *cell) member(name string) *cell {
	if c.byName == nil && len(c.members) >= indexFrom {
		c.byName = make(map[string]*cell, len(c.members))
		for _, member := range c.members {
			c.byName[member.name] = member
		}
	}
	if c.byName != nil {
		return c.byName[name]
	}
	for _, member := range c.members {
		if member.name == name {
			return member
		}
	}
	return nil
}

// put adds a member, or replaces the one of the same name.
func (c *cell) put(member *cell) {
	if earlier := c.member(member.name); earlier != nil {
		c.members[slices.Index(c.members, earlier)] = member
	} else {
		c.members = append(c.members, member)
	}
	if c.byName != nil {
		c.byName[member.name] = member
	}
}

// take removes a member and returns it, or nil. It may be called on nil.
func (c *cell) take(name string) *cell {
	member := c.get(name)
	if member != nil {
		c.members = slices.DeleteFunc(slices.Clone(c.members), func(each *cell) bool { return each == member })
		delete(c.byName, name)
	}
	return member
}

// renamed returns the same value under another name.
func (c *cell) renamed(name string) *cell {
	copied := *c
	copied.name = name
	return &copied
}

// hasWrites reports whether a cell carries any write, at any depth.
func (c *cell) hasWrites() bool {
	return len(c.writes) > 0 || slices.ContainsFunc(c.members, (*cell).hasWrites)
}

// loss is a fate other than InEffect, with its cause.
type loss struct {
	fate   Fate
	cause  source.Span
	reason ReasonCode
}

func (w *Write) meet(how loss) {
	w.Fate, w.Cause, w.Code, w.Reason = how.fate, how.cause, how.reason, reasons[how.reason]
}

// lose gives a fate to the writes at and below a cell. The first loss of a write is the one that
// stands, unless a copy of it made by a migration comes into effect after all. It may be called on nil.
func (c *cell) lose(key Key, how loss) { c.loseWithin(key, key, how) }

func (c *cell) loseWithin(scope, key Key, how loss) {
	if c == nil || c.derived {
		return
	}
	for _, write := range c.writes {
		if write.Fate == "" {
			write.Moved, write.Scope = key, scope
			write.meet(how)
		}
	}
	for _, member := range c.members {
		member.loseWithin(scope, key.Child(member.name), how)
	}
}
