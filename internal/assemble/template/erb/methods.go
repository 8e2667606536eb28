package erb

import (
	"strconv"
	"strings"
	"sync"

	"ctrdlint/internal/assemble/template"
	"ctrdlint/internal/assemble/template/library"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// methodCall is the call of a method or a function.
type methodCall struct {
	template.Call
	name string
}

// Eval implements template.Expr. BOSH's p is a function that the scope supplies.
func (c methodCall) Eval(e *template.Eval, scope *template.Scope) template.Value {
	c.Func = library.Metered(methods()[strings.TrimSuffix(c.name, "?")])
	if c.name == "p" {
		property, _ := scope.Lookup("p()")
		c.Func = property.Func
	}
	return c.Call.Eval(e, scope)
}

var methods = sync.OnceValue(func() map[string]template.Func {
	hasKey, length := library.Operator(library.HasKey), library.Unary(library.Length)
	return map[string]template.Func{
		"empty": library.Unary(isEmpty), "nil": library.Unary(isNil), "size": length, "length": length,
		"key": hasKey, "has_key": hasKey, "keys": library.Unary(library.Keys), "sort": library.Unary(sorted),
		"include": library.Operator(library.Contains), "join": library.Operator(library.JoinList),
		"downcase": library.OnString(strings.ToLower), "upcase": library.OnString(strings.ToUpper),
		"strip": library.OnString(strings.TrimSpace),
		"to_s":  library.Encoder((*template.Eval).Print), "inspect": library.Encoder(inspect),
		"to_json": library.Encoder(library.JSON),
	}
})

func isEmpty(e *template.Eval, v template.Value) template.Value {
	if v.IsOpaque() {
		return e.Not(v)
	}
	return template.NewBool(!template.IsTruthy(v) && v.Kind != template.Bool && !v.IsNumber(), v.At)
}

func isNil(e *template.Eval, v template.Value) template.Value {
	if v.IsOpaque() {
		return e.Not(e.IsDefined(v))
	}
	return template.NewBool(v.Kind == template.Null, v.At)
}

func sorted(e *template.Eval, v template.Value) template.Value {
	if v.Kind == template.List {
		return library.Sort(e, v)
	}
	return library.Sorted(v)
}

// equalFold is Puppet's ==, which ignores the case of strings.
func equalFold(e *template.Eval, a, b template.Value, at source.Span) template.Value {
	if a.Kind == template.String && b.Kind == template.String && strings.EqualFold(a.Text.String(), b.Text.String()) {
		return template.NewBool(true, at)
	}
	return e.Equal(a, b, at)
}

// isTrue is the truth of Ruby and Puppet, to which zero and an empty string are true.
func isTrue(v template.Value) bool {
	return v.Kind != template.Null && (v.Kind != template.Bool || v.Bool)
}

// inspect spells a value as Ruby's method of that name does. Versions differ on a hash.
func inspect(e *template.Eval, v template.Value) text.Text {
	if v.Kind == template.String {
		return library.Quote(e, v.Text, strconv.Quote, v.At)
	}
	return spell(e, v, inspect)
}

// spell prints a value that is not a string, and the items of a list with item.
func spell(e *template.Eval, v template.Value, item func(*template.Eval, template.Value) text.Text) text.Text {
	switch v.Kind {
	case template.Bool, template.Int, template.Unknown, template.Undefined:
		return library.JSON(e, v)
	case template.List:
		if !e.Enter() {
			return nil
		}
		defer e.Leave()
		items := library.Each(v.Items(), func(v template.Value) text.Text { return item(e, v) })
		return library.Enclose("[", library.Join(e, items, text.Derive(", ", v.At)), "]", v.At)
	}
	return e.Print(e.Unknown(v.At, v))
}

func dialect(isPuppet bool) template.Dialect {
	return template.Dialect{Truth: isTrue, Print: func(e *template.Eval, v template.Value) text.Text {
		switch {
		case v.Kind == template.Null:
			return nil
		case isPuppet:
			return spell(e, v, (*template.Eval).Print)
		}
		return spell(e, v, inspect)
	}}
}
