package template

import (
	"strconv"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/syntax/yamldoc"
	"ctrdlint/merge/source"
)

// FromYAML returns the value of a YAML or JSON node, typed as Kubernetes and Helm type it.
func FromYAML(node yamldoc.Node) Value { return FromYAMLWith(node, Scalar) }

// FromYAMLWith is FromYAML for a program that types scalars in its own way.
func FromYAMLWith(node yamldoc.Node, scalar func(yamldoc.Node) Value) Value {
	var value Value
	switch node.Type() {
	case yamldoc.List:
		value = NewList(nil, node.Span())
		for _, item := range node.Items() {
			value.Append(FromYAMLWith(item, scalar))
		}
	case yamldoc.Map:
		members := node.MembersInOrder()
		value = NewMapFor(len(members), node.Span())
		for _, member := range members {
			value.Put(scalar(member.Key()), FromYAMLWith(member, scalar))
		}
	default:
		value = scalar(node)
	}
	value.Tag = node.Tag()
	return value
}

// Scalar types a scalar as Kubernetes and Helm do, except that an integer stays one.
func Scalar(node yamldoc.Node) Value {
	at := node.ValueSpan()
	switch node.Type() {
	case yamldoc.Null:
		return NewNull(node.Span())
	case yamldoc.Boolean:
		return NewBool(node.Bool(), at)
	case yamldoc.Number:
		digits := strings.ReplaceAll(node.Text(), "_", "")
		integer, err := strconv.ParseInt(digits, 0, 64)
		if err == nil {
			return NewInt(integer, at)
		}
		float, err := strconv.ParseFloat(digits, 64)
		if err == nil {
			return NewFloat(float, at)
		}
		return NewUnknown(node.Text(), at)
	default:
		return Value{Kind: String, Text: node.Content(), At: at}
	}
}

// Load returns the first document of a YAML or JSON file, parsed once for the repository.
// Replays share the value: pass it through Eval.Default or Clone before a template gets it.
func Load(repo *plan.Repo, file *source.File) (Value, error) {
	type loaded struct {
		value Value
		err   error
	}
	type key struct{ file *source.File }
	result := plan.Memo(repo, key{file}, func() loaded {
		document, err := yamldoc.One(file)
		return loaded{FromYAML(document), err}
	})
	return result.value, result.err
}

// Overrides returns the user's variables as one map. With deep, maps are merged key by key, as
// Helm does; otherwise a later file replaces a variable whole. They are final: pass none to Default.
func (e *Eval) Overrides(deep bool) Value {
	all := NewMap(source.Span{})
	for _, file := range e.Node.Vars {
		variables, err := Load(e.Node.Repo, file)
		if err != nil {
			e.Node.MarkNotChecked(file.Line(1), "the variables cannot be read: "+err.Error())
		}
		for name, value := range variables.Clone().All() {
			if old, found := all.Find(name); found && deep {
				value = Merge(old, value)
			}
			all.Put(name, value)
		}
	}
	return all
}

// Merge returns base with over laid on it: maps are merged key by key, and anything else is replaced.
func Merge(base, over Value) Value {
	if base.Kind != Map || over.Kind != Map {
		return over
	}
	merged := base.Transform(func(_, value Value) Value { return value })
	for key, value := range over.All() {
		old, _ := base.Find(key)
		merged.Put(key, Merge(old, value))
	}
	return merged
}
