package tomledit

import (
	"container/list"
	"fmt"
	"slices"
	"strings"

	"ctrdlint/internal/syntax/tomldoc"
)

// definition is how a file has defined a key. TOML lets a table be defined in one way only.
type definition struct {
	// entry is the key's own section, pair or item; nil for a table that is only passed through.
	entry *entry
	// host is the table whose dotted keys pass through this one.
	host *entry
	// items counts the sections of an array of tables.
	items int
}

// layout finds each entry of a file its place.
type layout struct {
	*File

	defined map[string]definition
	order   *list.List
	// first and last are the sections that bound all that lies below a key.
	first, last map[string]*list.Element
	err         error
}

// attach returns the file's sections once every entry has its place.
func (f *File) attach() ([]*entry, error) {
	l := &layout{
		File: f, defined: map[string]definition{"": {entry: f.top}},
		order: list.New(), first: map[string]*list.Element{}, last: map[string]*list.Element{},
	}
	l.defineMembers(f.top)
	for _, moved := range []bool{false, true} { // Of two headers for one table, an untouched one stays.
		for _, each := range f.sections {
			if each.kind != leftover && each.moved == moved {
				l.defineSection(each)
			}
		}
	}
	for _, each := range f.sections {
		l.index(l.order.PushBack(each), nil)
	}
	for _, each := range f.incoming {
		l.addSection(each)
	}
	l.placePending()
	for _, each := range f.settings {
		l.set(each)
	}
	return l.finish(), l.err
}

func (l *layout) clash(key Key) {
	if l.err == nil {
		l.err = fmt.Errorf("%s would have two values for %s", l.name, key)
	}
}

// nearest returns the longest start of a key, short of all of it, that is defined.
func (l *layout) nearest(key Key) (int, definition) {
	for n := len(key) - 1; ; n-- {
		if found, ok := l.defined[id(key[:n])]; ok {
			return n, found
		}
	}
}

// isClosed reports whether no header may add to what is defined: it is a value, or lies inside one.
func (d definition) isClosed() bool {
	return d.entry != nil && !d.entry.isSection() || d.host != nil && !d.host.isSection()
}

// defineSection keeps a section's header if TOML allows it there, and else sends its pairs to the table.
func (l *layout) defineSection(s *entry) {
	own, isDefined := l.defined[id(s.key)]
	_, above := l.nearest(s.key)
	if own.items > 0 || s.kind == itemSection && (isDefined || above.isClosed() || !l.countItem(s.key)) {
		l.clash(s.key)
	} else if own.entry != nil || own.host != nil || above.isClosed() {
		l.dropHeader(s)
		return
	}
	for n := 1; n < len(s.key); n++ {
		l.defined[id(s.key[:n])] = l.defined[id(s.key[:n])]
	}
	l.defined[id(s.key)] = definition{entry: s}
	var names Key
	for i, name := range s.key {
		if l.defined[id(s.key[:i])].items == 0 {
			names = append(names, name)
		}
	}
	l.style.spell(s, names)
	l.defineMembers(s)
}

// countItem adds an item to its array of tables, and reports false if the key is something else.
func (l *layout) countItem(item Key) bool {
	array, isDefined := l.defined[id(item[:len(item)-1])]
	l.defined[id(item[:len(item)-1])] = definition{items: array.items + 1}
	return !isDefined || array.items > 0
}

func (l *layout) dropHeader(s *entry) {
	s.firstMoved = nil // It has its place already.
	comments := l.remains(s, "")
	if len(s.members) > 0 {
		first := s.members[0]
		first.comments, first.indent, comments = comments+first.gap+first.comments, s.indent, ""
		first.gap = ""
	} else if !s.parent {
		l.pending = append(l.pending, &entry{kind: inlineTable, key: s.key, opening: "{", closing: "}"})
	}
	l.pending = append(l.pending, s.members...)
	*s = entry{kind: leftover, gap: keepComments(s.gap, comments+s.after)}
}

// defineMembers keeps the members that TOML allows in a table, and makes the others pending.
func (l *layout) defineMembers(table *entry) {
	members := table.members
	table.members = nil
	for _, member := range members {
		if !l.isFree(table, member.key) {
			l.pending = append(l.pending, member)
			continue
		}
		if !table.isSection() && len(table.members) == 0 {
			table.hoisted, member.gap = append(table.hoisted, commentsIn(member.gap)...), ""
		}
		l.define(table, member)
	}
	if len(table.members) == 0 && len(members) > 0 && !table.isSection() {
		table.tidy()
	}
}

func (l *layout) isFree(table *entry, key Key) bool {
	for n := len(table.key) + 1; n < len(key); n++ {
		passed := l.defined[id(key[:n])]
		if passed.entry != nil || passed.items > 0 || passed.host != nil && passed.host != table {
			return false
		}
	}
	_, isDefined := l.defined[id(key)]
	return !isDefined
}

func (l *layout) define(table, member *entry) {
	for n := len(table.key) + 1; n < len(member.key); n++ {
		l.defined[id(member.key[:n])] = definition{host: table}
	}
	l.defined[id(member.key)] = definition{entry: member}
	if table.kind != array {
		l.style.spell(member, member.key[len(table.key):])
	}
	table.members = append(table.members, member)
	l.defineMembers(member)
}

func (l *layout) placePending() {
	for len(l.pending) > 0 {
		pair := l.pending[0]
		l.pending = l.pending[1:]
		if own, isDefined := l.defined[id(pair.key)]; isDefined {
			l.join(pair, own)
		} else if table := l.tableFor(pair.key); table != nil {
			l.add(table, pair)
		}
	}
}

// join deals with a pair whose key is taken: tables are merged, and an equal value is dropped.
func (l *layout) join(pair *entry, own definition) {
	holdsValue := own.entry.isValue()
	if pair.kind == inlineTable && !holdsValue && own.items == 0 {
		pair.tidy()
		l.pending, pair.members = append(l.pending, pair.members...), nil
	} else if !holdsValue || !tomldoc.Equal(pair.value(), own.entry.value()) {
		l.clash(pair.key)
		return
	}
	keeper := own.entry
	pair.firstMoved = nil
	if keeper == nil {
		keeper = l.top
	}
	keeper.hoisted = append(keeper.hoisted, commentsIn(pair.gap+l.remains(pair, ""))...)
}

func (e *entry) value() any {
	if e.kind == scalar {
		return e.data
	}
	items, table := []any{}, map[string]any{}
	for _, member := range e.members {
		items = append(items, member.value())
		table[id(member.names)] = items[len(items)-1]
	}
	if e.kind == array {
		return items
	}
	return table
}

// tableFor returns the section or inline table in which to write a key, adding a section if need be.
func (l *layout) tableFor(key Key) *entry {
	switch n, above := l.nearest(key); {
	case above.host != nil:
		return above.host
	case above.items > 0 || above.entry.isValue():
		l.clash(key[:n])
		return nil
	case above.entry != nil && (n == len(key)-1 || above.entry.kind == inlineTable):
		return above.entry
	}
	return l.addSection(&entry{kind: section, key: key[:len(key)-1], opening: "[", closing: "]"})
}

// add puts a pair or an item at the end of a table or array.
func (l *layout) add(table, member *entry) {
	if member.equals == "" && table.kind != array {
		member.equals = " = "
	}
	if table.isSection() {
		l.addLine(table, member)
		return
	}
	table.hoisted = append(table.hoisted, commentsIn(member.gap+"\n"+member.comments+member.tail)...)
	member.gap, member.comments, member.tail = ", ", "", ""
	l.style.adoptNewlines(member)
	if len(table.members) == 0 {
		defer table.tidy()
	}
	l.define(table, member)
}

func (l *layout) addLine(table, pair *entry) {
	indent := table.indent + l.style.step
	if len(table.members) > 0 {
		indent = table.members[len(table.members)-1].indent
	} else if table == l.top {
		indent = ""
	}
	pair.gap = l.style.lines(indent, commentsIn(pair.gap))
	l.style.adopt(pair, indent)
	l.define(table, pair)
	if table != l.top {
		return
	}
	if len(table.members) == 1 && len(l.sections) > 0 && l.sections[0].key != nil {
		pair.gap, l.sections[0].gap = l.sections[0].gap+pair.gap, l.style.newline
	} else if first := table.members[0]; first != pair && slices.Equal(pair.key, Key{"version"}) {
		pair.gap, first.gap = first.gap+pair.gap, ""
		table.members = slices.Insert(table.members[:len(table.members)-1], 0, pair)
	}
}

// isValue reports whether there is an entry, and it is not a table.
func (e *entry) isValue() bool { return e != nil && e.kind < inlineTable }

func (l *layout) set(s Setting) {
	own, isDefined := l.defined[id(s.Key)]
	table, isTable := s.Data.(map[string]any)
	made := &entry{key: s.Key, data: s.Data, opening: format(s.Data, l.style.literalStrings)}
	switch _, above := l.nearest(s.Key); {
	case s.Appends:
		l.append(s, own, made)
	case isTable && len(table) == 0 && !own.entry.isValue() && (isDefined || !above.isClosed()):
		if !isDefined {
			l.addSection(&entry{kind: section, key: s.Key, opening: "[", closing: "]"})
		}
	case own.entry.isValue():
		old := own.entry
		if _, wasText := old.data.(string); wasText {
			made.opening = format(s.Data, strings.HasPrefix(old.opening, "'"))
		}
		old.hoisted = old.innerComments()
		old.kind, old.data, old.opening, old.closing, old.members = scalar, s.Data, made.opening, "", nil
	default:
		l.pending = []*entry{made}
		l.placePending()
	}
}
