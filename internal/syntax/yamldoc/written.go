package yamldoc

import "go.yaml.in/yaml/v3"

// Key returns the key under which the value stands, as a value of its own.
func (n Node) Key() Node { return Node{places: n.places, value: n.key} }

// IsPlain reports whether the value is a scalar with no quotes, block marker or tag.
func (n Node) IsPlain() bool {
	value := resolved(n.value)
	return value != nil && value.Kind == yaml.ScalarNode && value.Style == 0
}
