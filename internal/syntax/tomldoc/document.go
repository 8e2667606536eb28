// Package tomldoc reads TOML as containerd's own parsers do, and keeps the place of everything in it.
package tomldoc

import "ctrdlint/merge/source"

// Dialect names the parser of a group of containerd releases.
type Dialect int

// The dialects, oldest first.
const (
	// V1 is go-toml 1.9.
	V1 Dialect = iota
	// V2 is go-toml 2.2 and 2.3: TOML 1.0 and the escape \e.
	V2
	// V24 is go-toml 2.4: TOML 1.1.
	V24
)

// Document is a parsed file.
type Document struct {
	File *source.File
	Root *Node
	// Statements are the headers and pairs in file order.
	Statements []Statement
	// Approximate is set when only the V1 parser could read the file. Spans then cover whole
	// lines, and must not be used to edit it.
	Approximate bool
	// Forgiven is what a stricter dialect refuses in the file, or nil.
	Forgiven *SyntaxError
}

// Statement is a table header or a key/value pair outside any inline table.
type Statement struct {
	// Key is the full path, with the index of every array item on the way.
	Key Key
	// Names are the spans of the parts that the statement itself spells.
	Names    []source.Span
	Span     source.Span
	IsHeader bool
	// Node is the table that a header opens, or the value of a pair.
	Node *Node
}

// Kind tells tables, arrays and scalars apart.
type Kind int

// The kinds of node.
const (
	Scalar Kind = iota
	Array
	Table
)

// Node is a TOML value.
type Node struct {
	Kind Kind
	// Scalar is a string, int64, float64, bool or DateTime.
	Scalar  any
	Items   []*Node
	Entries []*Entry
	// Span covers the value. For a table that is not inline it is the table's own header
	// or, lacking one, the first statement that names the table.
	Span source.Span
	// Inline is set on a table or array written in braces or brackets.
	Inline bool

	byName map[string]*Entry
}

// Entry is a member of a table.
type Entry struct {
	Name     string
	NameSpan source.Span
	// Span covers the pair, or is the span of the table.
	Span source.Span
	// Header is the header above a pair; zero at the top of the file and for tables.
	Header source.Span
	Value  *Node
}

// indexFrom is the size at which a table's entries get an index; a scan is faster below it.
const indexFrom = 12

// Entry returns a table's member, or nil. It may be called on nil.
func (n *Node) Entry(name string) *Entry {
	if n == nil {
		return nil
	}
	if n.byName != nil {
		return n.byName[name]
	}
	for _, entry := range n.Entries {
		if entry.Name == name {
			return entry
		}
	}
	return nil
}

// Get follows names through nested tables, and returns nil if one is missing. It may be called on nil.
func (n *Node) Get(names ...string) *Node {
	for _, name := range names {
		entry := n.Entry(name)
		if entry == nil {
			return nil
		}
		n = entry.Value
	}
	return n
}

func (n *Node) add(entry *Entry) {
	n.Entries = append(n.Entries, entry)
	switch {
	case n.byName != nil:
		n.byName[entry.Name] = entry
	case len(n.Entries) == indexFrom:
		n.byName = make(map[string]*Entry, 2*indexFrom)
		for _, each := range n.Entries {
			n.byName[each.Name] = each
		}
	}
}

// Data returns the node as plain values: scalars, []any and map[string]any. It is nil for a nil node.
func (n *Node) Data() any {
	switch {
	case n == nil:
		return nil
	case n.Kind == Array:
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			items[i] = item.Data()
		}
		return items
	case n.Kind == Table:
		table := make(map[string]any, len(n.Entries))
		for _, entry := range n.Entries {
			table[entry.Name] = entry.Value.Data()
		}
		return table
	default:
		return n.Scalar
	}
}
