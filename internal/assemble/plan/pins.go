package plan

import (
	"slices"
	"strings"
)

// WrittenPins returns the node's pins without their echoes. A variable that names the release follows the one
// under test, so a script that is handed it pins that release at the variable's place.
func (n *Machine) WrittenPins() []Pin {
	isTested := func(pin Pin) bool {
		return strings.HasPrefix(n.release.String()+".", strings.TrimPrefix(pin.Release, "v")+".")
	}
	pins := slices.Clone(n.Pins)
	for i, pin := range pins {
		written := slices.IndexFunc(n.Pins, func(other Pin) bool {
			return !isTested(other) && other.Span.File == pin.Span.File && other.Span.Start <= pin.Span.End && pin.Span.Start <= other.Span.End
		})
		if written >= 0 && isTested(pin) && !pin.Unpinned {
			pins[i] = n.Pins[written]
		}
	}
	return slices.Compact(pins)
}
