package merge

import (
	"iter"
	"slices"
	"strings"

	"ctrdlint/merge/source"
)

// Value is a single value or a table of the merged configuration. Values are shared and must not be
// changed. Every method may be called on nil, which stands for a key that does not exist.
type Value struct {
	key     Key
	kind    valueKind
	data    any
	members []*Value // a table's, sorted by name; or the items of an array of tables
	writes  []*Write
	span    source.Span
	unused  bool
}

type valueKind int

const (
	leafValue valueKind = iota
	tableValue
	tableArrayValue
)

// Key returns the value's full path.
func (v *Value) Key() Key {
	if v == nil {
		return nil
	}
	return v.key
}

// Name returns the last part of the value's path.
func (v *Value) Name() string { return v.Key().Last() }

// IsTable reports whether the value is a table.
func (v *Value) IsTable() bool { return v != nil && v.kind == tableValue }

// Members returns a table's members sorted by name, or the items of an array of tables.
func (v *Value) Members() []*Value {
	if v == nil {
		return nil
	}
	return v.members
}

// Get follows names through nested tables.
func (v *Value) Get(names ...string) *Value {
	for _, name := range names {
		at, found := v.find(name)
		if !found {
			return nil
		}
		v = v.members[at]
	}
	return v
}

func (v *Value) find(name string) (int, bool) {
	if v != nil && v.kind == tableArrayValue { // Its items are in numeric order, not by name.
		at := slices.IndexFunc(v.members, func(item *Value) bool { return item.Name() == name })
		return at, at >= 0
	}
	return slices.BinarySearchFunc(v.Members(), name, func(member *Value, name string) int {
		return strings.Compare(member.Name(), name)
	})
}

// Leaves yields every single value at or below v, in key order.
func (v *Value) Leaves() iter.Seq[*Value] {
	return func(yield func(*Value) bool) { v.walk(yield) }
}

func (v *Value) walk(yield func(*Value) bool) bool {
	if v != nil && v.kind == leafValue {
		return yield(v)
	}
	for _, member := range v.Members() {
		if !member.walk(yield) {
			return false
		}
	}
	return true
}

// Data returns the value as a string, int64, float64, bool, []any or map[string]any.
func (v *Value) Data() any {
	switch {
	case v == nil:
		return nil
	case v.kind == tableValue:
		table := make(map[string]any, len(v.members))
		for _, member := range v.members {
			table[member.Name()] = member.Data()
		}
		return table
	case v.kind == tableArrayValue:
		items := make([]any, len(v.members))
		for i, item := range v.members {
			items[i] = item.Data()
		}
		return items
	default:
		return v.data
	}
}

func scalar[T string | bool | int64 | []any](v *Value) (value T) {
	if v != nil {
		value, _ = v.data.(T)
	}
	return value
}

// Text returns a string value, or "".
func (v *Value) Text() string { return scalar[string](v) }

// Bool returns a boolean value, or false.
func (v *Value) Bool() bool { return scalar[bool](v) }

// Int returns an integer value, or 0.
func (v *Value) Int() int64 { return scalar[int64](v) }

// Strings returns the strings of an array.
func (v *Value) Strings() []string {
	var texts []string
	for _, item := range scalar[[]any](v) {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

// HasPlaceholder reports whether the value, or an item of it, is unknown until a build step fills it in.
func (v *Value) HasPlaceholder() bool {
	return slices.ContainsFunc(v.Writes(), func(write *Write) bool { return write.Unknown })
}

// Writes returns the assignments that make up a value: none for a default, and several
// for a list to which more than one file adds.
func (v *Value) Writes() []*Write {
	if v == nil {
		return nil
	}
	return v.writes
}

// Span returns where a value was last written, or a table last opened; zero for a default.
func (v *Value) Span() source.Span {
	if v == nil {
		return source.Span{}
	}
	return v.span
}

// Unused reports whether containerd's dump prints the value although the daemon ignores it.
func (v *Value) Unused() bool { return v != nil && v.unused }
