package profile

import (
	"slices"
	"strings"

	"ctrdlint/internal/syntax/tomldoc"
)

// Kind is the Go type into which containerd decodes a key.
type Kind int

// The kinds.
const (
	String Kind = iota
	Int
	Float
	Bool
	Strings
	// Duration is read from text, whatever the TOML type.
	Duration
	// Nanoseconds is a plain time.Duration: a duration string or an integer.
	Nanoseconds
	// Free is any TOML value.
	Free
	// Struct is a table with fixed keys, Map one with keys of the user's choice.
	Struct
	Map
	// List is an array of tables.
	List
)

func (k Kind) String() string {
	return [...]string{
		"a string", "an integer", "a float", "a boolean", "an array of strings", "a duration", "a duration",
		"a value", "a table", "a table", "an array of tables",
	}[k]
}

// Field is a key of one release's configuration.
type Field struct {
	Name    string
	Kind    Kind
	Default any
	// Members are sorted by name: a Struct's keys, or the default entries of a Map or List.
	Members []*Field
	// Elem is the shape of a written entry of a Map or List.
	Elem *Field
	// OmitEmpty keeps a zero value out of the dump; Optional does the same for a table that nobody wrote.
	OmitEmpty, Optional bool
	// Inert marks a key that is accepted and printed, and does nothing.
	Inert bool
	// Boxed marks a value that containerd keeps in a struct, and for which it therefore takes a table too.
	Boxed bool
	// Embedded marks a table whose keys also count in its parent, as long as the table itself is not written.
	Embedded bool
}

// IsLeaf reports whether the field holds a value, not a table or an array of tables.
func (f *Field) IsLeaf() bool { return f.Kind < Struct }

func (f *Field) find(name string) (int, bool) {
	return slices.BinarySearchFunc(f.Members, name, func(member *Field, name string) int {
		return strings.Compare(member.Name, name)
	})
}

// Member returns the member with exactly this name, or nil. It may be called on nil.
func (f *Field) Member(name string) *Field {
	if f == nil {
		return nil
	}
	if at, found := f.find(name); found {
		return f.Members[at]
	}
	return nil
}

// Step returns what a name leads to: a member, or an entry's shape. It may be called on nil.
func (f *Field) Step(name string) *Field {
	if member := f.Member(name); member != nil || f == nil {
		return member
	}
	if f.Kind == Free {
		return f
	}
	return f.Elem
}

// At returns the field that a key leads to, or nil.
func (f *Field) At(key tomldoc.Key) *Field {
	for _, name := range key {
		f = f.Step(name)
	}
	return f
}
