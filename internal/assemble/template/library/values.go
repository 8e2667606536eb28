package library

import (
	"math"
	"slices"
	"strings"

	"ctrdlint/internal/assemble/template"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// Operator makes a function of two values from a method such as (*template.Eval).Less.
func Operator(f func(e *template.Eval, a, b template.Value, at source.Span) template.Value) template.Func {
	return Arity(2, func(e *template.Eval, args template.Args) template.Value {
		return f(e, args.List[0], args.List[1], args.At)
	})
}

// Swapped calls a function with its arguments in the opposite order.
func Swapped(f template.Func) template.Func {
	return func(e *template.Eval, args template.Args) template.Value {
		args.List = slices.Clone(args.List)
		slices.Reverse(args.List)
		return f(e, args)
	}
}

// Negated gives the opposite of a function's result.
func Negated(f template.Func) template.Func {
	return func(e *template.Eval, args template.Args) template.Value { return e.Not(e.Apply(f, args)) }
}

// Comparison returns the function of an operator such as "<=", or nil if it does not compare.
func Comparison(operator string) template.Func {
	equal, less := Operator((*template.Eval).Equal), Operator((*template.Eval).Less)
	switch operator {
	case "==":
		return equal
	case "!=":
		return Negated(equal)
	case "<":
		return less
	case ">":
		return Swapped(less)
	case ">=":
		return Negated(less)
	case "<=":
		return Negated(Swapped(less))
	}
	return nil
}

// Arithmetic returns the function of "+", "-" or "*" on integers, and nil for another operator.
func Arithmetic(operator string) template.Func {
	compute := map[string]func(a, b int64) int64{
		"+": func(a, b int64) int64 { return a + b },
		"-": func(a, b int64) int64 { return a - b },
		"*": func(a, b int64) int64 { return a * b },
	}[operator]
	if compute == nil {
		return nil
	}
	// Languages differ on overflow.
	isSmall := func(v template.Value) bool { return v.Kind == template.Int && math.Abs(v.Number()) < math.MaxInt32 }
	return Operator(func(_ *template.Eval, a, b template.Value, at source.Span) template.Value {
		if !isSmall(a) || !isSmall(b) {
			return template.NewUnknown("", at)
		}
		return template.NewInt(compute(a.Int, b.Int), a.At)
	})
}

// Unary makes a function of one value.
func Unary(f func(e *template.Eval, v template.Value) template.Value) template.Func {
	return Arity(1, func(e *template.Eval, args template.Args) template.Value { return f(e, args.List[0]) })
}

// Not negates its argument.
func Not(e *template.Eval, args template.Args) template.Value {
	return Unary((*template.Eval).Not)(e, args)
}

// List returns its arguments as a list.
func List(_ *template.Eval, args template.Args) template.Value {
	return template.NewList(slices.Clone(args.List), args.At)
}

// Dict returns a map of its arguments, which are keys and values in turn.
func Dict(e *template.Eval, args template.Args) template.Value {
	if len(args.List)%2 != 0 {
		return Unknown(args)
	}
	dict := template.NewMapFor(len(args.List)/2, args.At)
	for pair := range slices.Chunk(args.List, 2) {
		dict.Put(template.NewText(e.Print(pair[0])), pair[1])
	}
	return dict
}

// Length counts the items of a list or a map, or the bytes of a string.
func Length(e *template.Eval, v template.Value) template.Value {
	settled := e.Settle(v)
	word, isString := settled.Str()
	switch {
	case settled.Kind == template.Unknown:
		return e.Length(settled)
	case isString:
		return template.NewInt(int64(len(word)), v.At)
	case v.Kind == template.List, v.Kind == template.Map, v.Kind == template.Undefined:
		return template.NewInt(int64(len(v.Items())), v.At)
	}
	return template.NewUnknown("", v.At)
}

// Concat joins lists.
func Concat(e *template.Eval, args template.Args) template.Value {
	all := template.NewList(nil, args.At)
	for _, list := range args.List {
		if list.Kind != template.List || !e.SpendItems(len(list.Items())) {
			return Unknown(args)
		}
		all.Append(list.Items()...)
	}
	return all
}

// Contains reports whether a list has an item.
func Contains(e *template.Eval, list, item template.Value, at source.Span) template.Value {
	result := template.NewBool(false, at).From(list)
	if list.Kind != template.List {
		return template.NewUnknown("", at)
	}
	for _, other := range list.Items() {
		equal := e.Equal(item, other, at)
		switch {
		case equal.Bool:
			return equal
		case equal.Kind != template.Bool && len(list.Items()) == 1:
			return equal
		case equal.Kind != template.Bool || !e.Step():
			result = template.NewUnknown("", at)
		}
		result = result.From(equal)
	}
	return result
}

// HasKey reports whether a map has a key.
func HasKey(e *template.Eval, of, key template.Value, at source.Span) template.Value {
	if of.Kind != template.Map && !of.IsOpaque() {
		return template.NewUnknown("", at)
	}
	member := e.Member(of, key, at)
	if member.Kind == template.Unknown && !e.IsKnown(key) {
		return template.NewUnknown("", at)
	}
	return e.IsDefined(member)
}

// Keys returns a map's keys, in the map's order.
func Keys(_ *template.Eval, v template.Value) template.Value {
	if v.Kind != template.Map {
		return template.NewUnknown("", v.At)
	}
	return template.NewList(slices.Clone(v.Keys()), v.At)
}

// Filter returns the items of a known list for which keep is true. It gets those that are kept so far.
func Filter(keep func(e *template.Eval, kept, item template.Value) bool) template.Func {
	return template.Pure(Unary(func(e *template.Eval, list template.Value) template.Value {
		if list.Kind != template.List {
			return template.NewUnknown("", list.At)
		}
		kept := template.NewList(nil, list.At)
		for _, item := range list.Items() {
			if !e.Stopped() && keep(e, kept, item) {
				kept.Append(item)
			}
		}
		return kept
	}))
}

// Unique drops the items of a list that repeat.
func Unique(e *template.Eval, args template.Args) template.Value {
	return Filter(func(e *template.Eval, kept, item template.Value) bool {
		return !Contains(e, kept, item, args.At).Bool
	})(e, args)
}

// Sort sorts a list of known strings.
func Sort(_ *template.Eval, list template.Value) template.Value {
	byName := template.NewMap(list.At)
	var names []string
	for _, item := range list.Items() {
		name, isString := item.Str()
		if !isString {
			return template.NewUnknown("", list.At)
		}
		byName.Put(item, item)
		names = append(names, name)
	}
	if list.Kind != template.List {
		return template.NewUnknown("", list.At)
	}
	slices.Sort(names)
	sorted := template.NewList(nil, list.At)
	for _, name := range names {
		sorted.Append(byName.Get(name))
	}
	return sorted
}

// Follow returns the release under test in place of a variable that names containerd's release, and
// any other variable as it is. A plain number is taken for the version of the config format.
func Follow(e *template.Eval, name string, v template.Value) template.Value {
	if v.Kind != template.String && !v.IsOpaque() || !template.IsReleaseName(name) {
		return v
	}
	written, isString := v.Str()
	// A variable that is defined as another has followed the release already.
	hasFollowed := len(v.Text) == 1 && v.Text[0].Kind == text.Derived &&
		strings.HasSuffix(written, e.Node.Release().String())
	if hasFollowed || isString && !strings.Contains(written, ".") {
		return v
	}
	return e.Release(v)
}
