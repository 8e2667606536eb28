package template

import (
	"cmp"
	"iter"
	"slices"
	"strconv"

	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// Kind is the type of a value.
type Kind uint8

// The kinds of value.
const (
	// Undefined is what a name has that nothing defines. Where the text does not test for that, it is unknown.
	Undefined Kind = iota
	// Unknown is a value of any type that the files do not give.
	Unknown
	Null
	Bool
	Int
	Float
	// String may have unknown pieces.
	String
	List
	Map
	Function
)

// Value is what an expression gives. Copies of a list or a map share their items.
type Value struct {
	Kind Kind
	Bool bool
	// Tag is a dialect's own mark, such as "tuple". A value from YAML has the tag that is written before it.
	Tag   string
	Int   int64
	Float float64
	Text  text.Text
	Func  Func
	// Host is a dialect's own object, which no template can look into.
	Host any
	// Name identifies an unknown or undefined value: two with one name are the same.
	Name string
	// At is where the value is defined.
	At source.Span

	items *items
	// isMember marks a member of an unknown, which may not be there at all.
	isMember bool
	// claim is what an unknown boolean or length says about another unknown.
	claim *claim
	// setting names the default that this value is, and basis the first that it was computed from.
	setting, basis *setting
	// open has the other values that are worth trying for the defaults that it was computed from.
	open []*question
}

// items are the contents of a list or a map.
type items struct {
	keys, values []Value
	// index has the position of each key. A copy borrows it until it gets a key of its own, and
	// meanwhile ignores the keys that the original gets.
	index                map[string]int
	isBorrowed, isFrozen bool
	// pending, if set, makes the values when they are first needed.
	pending func() []Value
}

// settled returns the items with their values made.
func (m *items) settled() *items {
	if m.pending != nil {
		m.values, m.pending = m.pending(), nil
	}
	return m
}

// NewUnknown returns a value that the files do not give. With no name, the Call that returns it names it.
func NewUnknown(name string, at source.Span) Value { return Value{Kind: Unknown, Name: name, At: at} }

// NewUndefined returns the value of a name that nothing defines.
func NewUndefined(name string, at source.Span) Value { return Value{Name: name, At: at} }

// NewNull returns null.
func NewNull(at source.Span) Value { return Value{Kind: Null, At: at} }

// NewBool returns a boolean. Here and below, the Call that returns a value with no place gives it one.
func NewBool(b bool, at source.Span) Value { return Value{Kind: Bool, Bool: b, At: at} }

// NewInt returns an integer.
func NewInt(i int64, at source.Span) Value { return Value{Kind: Int, Int: i, At: at} }

// NewFloat returns a floating-point number.
func NewFloat(f float64, at source.Span) Value { return Value{Kind: Float, Float: f, At: at} }

// NewText returns a string whose bytes keep their origins.
func NewText(t text.Text) Value { return Value{Kind: String, Text: t, At: t.Origin()} }

// NewString returns a string that is computed from what stands at a place.
func NewString(s string, at source.Span) Value {
	if s == "" {
		return Value{Kind: String, At: at}
	}
	return Value{Kind: String, Text: text.Derive(s, at), At: at}
}

// NewList returns a list, which takes over the slice.
func NewList(values []Value, at source.Span) Value {
	return Value{Kind: List, At: at, items: &items{values: values}}
}

// NewMap returns an empty map, which keeps its keys in the order of Put.
func NewMap(at source.Span) Value { return NewMapFor(0, at) }

// NewMapFor is NewMap with room for some keys.
func NewMapFor(count int, at source.Span) Value {
	made := &items{keys: make([]Value, 0, count), values: make([]Value, 0, count), index: make(map[string]int, count)}
	return Value{Kind: Map, At: at, items: made}
}

// NewFunc returns a function, which a dialect can call with Eval.Apply.
func NewFunc(f Func) Value { return Value{Kind: Function, Func: f} }

// IsOpaque reports whether not even the value's type is known.
func (v Value) IsOpaque() bool { return v.Kind == Unknown || v.Kind == Undefined }

// IsNumber reports whether the value is an integer or a floating-point number.
func (v Value) IsNumber() bool { return v.Kind == Int || v.Kind == Float }

// Number returns an integer or a floating-point number as the latter.
func (v Value) Number() float64 {
	if v.Kind == Int {
		return float64(v.Int)
	}
	return v.Float
}

// Str returns a string's bytes, and reports false for another kind or a string with an unknown piece.
func (v Value) Str() (string, bool) { return v.Text.String(), v.Kind == String && v.Text.IsKnown() }

// Items returns a list's items or a map's values. The caller must not change the slice.
func (v Value) Items() []Value {
	if v.items == nil {
		return nil
	}
	return slices.Clip(v.items.settled().values)
}

// Keys returns a map's keys, in order. The caller must not change the slice.
func (v Value) Keys() []Value {
	if v.items == nil {
		return nil
	}
	return slices.Clip(v.items.keys)
}

// All yields a map's keys and values, in order.
func (v Value) All() iter.Seq2[Value, Value] {
	return func(yield func(Value, Value) bool) {
		for i, key := range v.Keys() {
			if !yield(key, v.items.settled().values[i]) {
				return
			}
		}
	}
}

// Append adds items to a list, in place.
func (v Value) Append(values ...Value) { v.items.values = append(v.items.values, values...) }

// Put sets a key of a map, in place. A key that is there keeps its position.
func (v Value) Put(key, value Value) {
	id := key.identity()
	if i, found := v.items.settled().position(id); found {
		v.items.values[i] = value
		return
	}
	if v.items.isBorrowed {
		v.items.index, v.items.isBorrowed = make(map[string]int, len(v.items.keys)+1), false
		for i, key := range v.items.keys {
			v.items.index[key.identity()] = i
		}
	}
	v.items.index[id] = len(v.items.keys)
	v.items.keys, v.items.values = append(v.items.keys, key), append(v.items.values, value)
}

// Set is Put for a key that is a name.
func (v Value) Set(name string, value Value) { v.Put(NewString(name, value.At), value) }

// Find returns the value of a map's key. It reports false for any other kind. Expressions use Eval.Member.
func (v Value) Find(key Value) (Value, bool) { return v.find(key.identity()) }

// Get is Find for a key that is a name. What is not there is Undefined.
func (v Value) Get(name string) Value {
	value, _ := v.find(name)
	return value
}

func (v Value) find(id string) (Value, bool) {
	if v.Kind != Map {
		return Value{}, false
	}
	i, found := v.items.position(id)
	if !found {
		return Value{}, false
	}
	return v.items.settled().values[i], true
}

func (m *items) position(id string) (int, bool) {
	i, found := m.index[id]
	return i, found && i < len(m.keys)
}

// identity tells the keys of a map apart.
func (v Value) identity() string {
	if v.Kind == String {
		return v.Text.String()
	}
	return "\xff" + v.spelling() // No UTF-8 text starts so.
}

// spelling writes a scalar for the name of an unknown or of a question.
func (v Value) spelling() string {
	switch v.Kind {
	case Null:
		return "null"
	case Bool:
		return strconv.FormatBool(v.Bool)
	case Int:
		return strconv.FormatInt(v.Int, 10)
	case Float:
		return strconv.FormatFloat(v.Float, 'g', -1, 64)
	case String:
		return strconv.Quote(v.Text.String())
	default:
		return v.Name
	}
}

// Transform returns a copy of a list or a map in which each value has gone through change.
// Any other value comes back as it is.
func (v Value) Transform(change func(key, value Value) Value) Value {
	old := v
	switch v.Kind {
	case List:
		v.items = &items{values: make([]Value, len(old.items.values))}
		for i, item := range old.items.values {
			v.items.values[i] = change(NewInt(int64(i), item.At), item)
		}
	case Map:
		keys := old.Keys()
		v.items = &items{keys: keys, values: make([]Value, len(keys)), index: old.items.index, isBorrowed: true}
		for i, key := range keys {
			v.items.values[i] = change(key, old.items.settled().values[i])
		}
	}
	return v
}

// transformLater is Transform for a map that never changes, done when the copy's values are first needed.
func (v Value) transformLater(change func(key, value Value) Value) Value {
	old := v
	pending := func() []Value { return old.Transform(change).items.values }
	v.items = &items{keys: old.Keys(), index: old.items.index, isBorrowed: true, pending: pending}
	return v
}

// Clone returns a deep copy. A value that replays share must be cloned before a template may change it.
func (v Value) Clone() Value {
	return v.Transform(func(_, item Value) Value { return item.Clone() })
}

// Frozen returns a deep copy that replays can share as it is: no template may change it, and no
// condition forks on it. It is for large tables, such as checksums, that cost more to copy than to read.
func (v Value) Frozen() Value {
	v = v.Transform(func(_, item Value) Value { return item.Frozen() })
	if v.items != nil {
		v.items.isFrozen = true
	}
	return v
}

// IsFrozen reports whether a list or a map must not be changed.
func (v Value) IsFrozen() bool { return v.items != nil && v.items.isFrozen }

// maxQuestions bounds the defaults that one condition forks on.
const maxQuestions = 32

// From returns the value marked as computed from others, so that a condition on it forks on their defaults.
// Eval.Apply does this for a function's arguments.
func (v Value) From(others ...Value) Value {
	for _, other := range others {
		v.basis = cmp.Or(v.basis, other.basis)
		for _, asked := range other.open {
			if len(v.open) <= maxQuestions && !slices.Contains(v.open, asked) {
				v.open = append(slices.Clip(v.open), asked)
			}
		}
	}
	return v
}

// IsTruthy is the truth that most dialects have: false for null, false, zero and what is empty.
func IsTruthy(v Value) bool {
	switch v.Kind {
	case Bool:
		return v.Bool
	case Int, Float:
		return v.Number() != 0
	case String:
		return v.Text.Len() > 0
	case List:
		return len(v.items.values) > 0
	case Map:
		return len(v.items.keys) > 0
	default:
		return v.Kind == Function
	}
}
