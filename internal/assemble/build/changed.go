package build

import (
	"maps"
	"slices"
)

// Changed returns the sorted keys of the questions that this replay answers otherwise than the main
// variant. It asks nothing, so a variable can have its other value before a condition tests it.
func (c *Choices) Changed() []string {
	keys := slices.Sorted(maps.Keys(c.changed))
	return slices.DeleteFunc(keys, func(key string) bool { return c.changed[key] == 0 })
}
