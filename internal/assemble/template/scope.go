package template

import (
	"maps"
	"slices"

	"ctrdlint/merge/source"
)

// Scope holds variables. The zero Scope is empty and ready for use.
type Scope struct {
	// Resolve, if set, supplies the variables that nothing has set. It is called when a name is first
	// read, and may evaluate templates. A variable that needs itself is unknown.
	Resolve func(name string) (Value, bool)

	parent    *Scope
	variables map[string]Value
}

// Child returns a scope inside this one.
func (s *Scope) Child() *Scope { return &Scope{parent: s} }

// Set defines a variable in this scope.
func (s *Scope) Set(name string, value Value) {
	if s.variables == nil {
		s.variables = map[string]Value{}
	}
	s.variables[name] = value
}

// Own returns a map of the variables that are set in this scope itself.
func (s *Scope) Own(at source.Span) Value {
	own := NewMap(at)
	for _, name := range slices.Sorted(maps.Keys(s.variables)) {
		own.Set(name, s.variables[name])
	}
	return own
}

// Assign changes a variable in the scope that has it, or else defines it in this one.
func (s *Scope) Assign(name string, value Value) {
	for owner := s; owner != nil; owner = owner.parent {
		if _, found := owner.variables[name]; found {
			owner.variables[name] = value
			return
		}
	}
	s.Set(name, value)
}

// Lookup returns a variable of this scope or of one around it.
func (s *Scope) Lookup(name string) (Value, bool) {
	for ; s != nil; s = s.parent {
		if value, found := s.variables[name]; found {
			return value, true
		}
		if s.Resolve == nil {
			continue
		}
		s.Set(name, NewUnknown(name, source.Span{}))
		value, found := s.Resolve(name)
		if found {
			s.Set(name, value)
			return value, true
		}
		delete(s.variables, name)
	}
	return Value{}, false
}
