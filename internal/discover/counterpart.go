package discover

import "ctrdlint/internal/assemble/plan"

// Counterpart returns the target's node under the conditions of a variant of another commit or release, and its
// index among some of the target's own variants, or -1. It reports false if the target has no config then.
func (t *Target) Counterpart(own []Variant, other Variant) (counterpart Variant, at int, exists bool) {
	machines := make([]*plan.Machine, len(own))
	for i, variant := range own {
		machines[i] = variant.Built
	}
	switch at, node := plan.Pair(machines, other.Built); {
	case at >= 0:
		return own[at], at, true
	case node.HasConfig():
		return t.VariantOf(node), at, true
	default:
		return Variant{}, at, false
	}
}
