package yamldoc

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"ctrdlint/merge/source"
)

// Type is the JSON type that Kubernetes gives a value. It reads as a noun in a sentence.
type Type string

// The types.
const (
	Null    Type = "null"
	String  Type = "a string"
	Number  Type = "a number"
	Boolean Type = "a boolean"
	List    Type = "a list"
	Map     Type = "a map"
)

// Node is a value, with its key if it has one. The zero Node is a value that is not there.
type Node struct {
	places     *places
	key, value *yaml.Node
}

func resolved(node *yaml.Node) *yaml.Node {
	if node != nil && node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// Exists reports whether the value is written, even if as null.
func (n Node) Exists() bool { return n.value != nil }

// Type follows YAML 1.1, as Kubernetes does: a bare yes, no, on or off is a boolean.
func (n Node) Type() Type {
	value := resolved(n.value)
	switch {
	case value == nil:
		return Null
	case value.Kind == yaml.MappingNode:
		return Map
	case value.Kind == yaml.SequenceNode:
		return List
	case value.Style == 0 && (isTrue(value.Value) || isFalse(value.Value)):
		return Boolean
	}
	switch value.ShortTag() {
	case "!!null":
		return Null
	case "!!bool":
		return Boolean
	case "!!int", "!!float":
		return Number
	default:
		return String
	}
}

func isTrue(word string) bool {
	return slices.Contains([]string{"true", "True", "TRUE", "y", "Y", "yes", "Yes", "YES", "on", "On", "ON"}, word)
}

func isFalse(word string) bool {
	return slices.Contains([]string{"false", "False", "FALSE", "n", "N", "no", "No", "NO", "off", "Off", "OFF"}, word)
}

// Name returns the key under which the value stands.
func (n Node) Name() string {
	if n.key == nil {
		return ""
	}
	return resolved(n.key).Value
}

// Key returns the key under which the value stands, as a value of its own.
func (n Node) Key() Node { return Node{places: n.places, value: n.key} }

// IsPlain reports whether the value is a scalar with no quotes, block marker or tag.
func (n Node) IsPlain() bool {
	value := resolved(n.value)
	return value != nil && value.Kind == yaml.ScalarNode && value.Style == 0
}

// Text returns a scalar as written, without quotes; "" for null, a list or a map.
func (n Node) Text() string {
	if n.Type() == Null {
		return ""
	}
	return resolved(n.value).Value
}

// Tag returns the tag that is written before the value, such as "!vault", or "".
func (n Node) Tag() string {
	value := resolved(n.value)
	if value == nil || value.Style&yaml.TaggedStyle == 0 {
		return ""
	}
	return value.Tag
}

// Bool reports whether the value is the boolean true.
func (n Node) Bool() bool { return n.Type() == Boolean && isTrue(n.Text()) }

// Span covers the key and, if it is a scalar on the same line, the value.
func (n Node) Span() source.Span {
	switch {
	case n.value == nil:
		return source.Span{}
	case n.key == nil:
		return n.places.span(n.value, n.value)
	case n.value.Value == "":
		return n.places.span(n.key, n.key)
	default:
		return n.places.span(n.key, n.value)
	}
}

// Items returns a list's items.
func (n Node) Items() []Node {
	if n.Type() != List {
		return nil
	}
	content := resolved(n.value).Content
	items := make([]Node, len(content))
	for i, item := range content {
		items[i] = Node{places: n.places, value: item}
	}
	return items
}

// Members returns a map's members, sorted by name. Of two with one name the later counts.
func (n Node) Members() []Node {
	members := n.MembersInOrder()
	slices.SortFunc(members, func(a, b Node) int { return strings.Compare(a.Name(), b.Name()) })
	return members
}

// MembersInOrder returns a map's members in the file's order, those merged in with << first.
// Of two with one name the later counts, in the position of the earlier.
func (n Node) MembersInOrder() []Node {
	var members []Node
	positions := map[string]int{}
	n.each(func(member Node) {
		position, isRepeated := positions[member.Name()]
		if isRepeated {
			members[position] = member
			return
		}
		positions[member.Name()] = len(members)
		members = append(members, member)
	})
	return members
}

// Get follows names through nested maps.
func (n Node) Get(names ...string) Node {
	for _, name := range names {
		var found Node
		n.each(func(member Node) {
			if member.Name() == name {
				found = member
			}
		})
		n = found
	}
	return n
}

// each visits a map's members, weakest first: those merged in with <<, then its own.
func (n Node) each(visit func(Node)) {
	if n.Type() != Map {
		return
	}
	content := resolved(n.value).Content
	for pair := range slices.Chunk(content, 2) {
		if pair[0].Tag == "!!merge" {
			merged := Node{places: n.places, value: pair[1]}
			merged.each(visit)
			for _, item := range slices.Backward(merged.Items()) {
				item.each(visit)
			}
		}
	}
	for pair := range slices.Chunk(content, 2) {
		if pair[0].Tag != "!!merge" {
			visit(Node{places: n.places, key: pair[0], value: pair[1]})
		}
	}
}
