package kube

import (
	"cmp"
	"fmt"

	"ctrdlint/internal/syntax/yamldoc"
	"ctrdlint/merge/source"
)

// decoder takes typed values from nodes, and notes those of the wrong type.
type decoder struct {
	problems []Problem
	// start is where the object being read begins.
	start source.Span
}

// span keeps every place inside the current object, although an anchor may stand before it.
func (d *decoder) span(node yamldoc.Node) source.Span {
	span := node.Span()
	if !span.IsZero() && span.Start < d.start.Start {
		return d.start
	}
	return span
}

// expect returns the node if it has the type, and otherwise a node that is not there.
func (d *decoder) expect(node yamldoc.Node, want yamldoc.Type) yamldoc.Node {
	got := node.Type()
	if got == want {
		return node
	}
	if got != yamldoc.Null && !(Setting{Text: node.Text()}).IsPlaceholder() {
		name := cmp.Or(node.Name(), "this item")
		d.problems = append(d.problems, Problem{d.span(node), name, fmt.Sprintf("%s must be %s, not %s", name, want, got)})
	}
	return yamldoc.Node{}
}

func (d *decoder) setting(node yamldoc.Node) Setting {
	node = d.expect(node, yamldoc.String)
	return Setting{Text: node.Text(), Span: d.span(node)}
}

func (d *decoder) toggle(node yamldoc.Node) Switch {
	node = d.expect(node, yamldoc.Boolean)
	return Switch{On: node.Bool(), Span: d.span(node)}
}

func (d *decoder) pairs(node yamldoc.Node) Pairs {
	var pairs Pairs
	for _, member := range d.expect(node, yamldoc.Map).Members() {
		d.expect(member, yamldoc.String)
		pairs = append(pairs, d.pair(member))
	}
	return pairs
}

func (d *decoder) pair(member yamldoc.Node) Pair {
	return Pair{member.Name(), Setting{Text: member.Text(), Span: d.span(member)}}
}

// quantities reads a map whose values may be numbers as well as strings.
func (d *decoder) quantities(node yamldoc.Node) Pairs {
	var pairs Pairs
	for _, member := range d.expect(node, yamldoc.Map).Members() {
		pairs = append(pairs, d.pair(member))
	}
	return pairs
}
