package discover

import (
	"ctrdlint/internal/assemble/plan"
)

// Counterpart returns what the target's main variant becomes under the conditions of another target's variant.
// It reports false if the target has no config then.
func (t *Target) Counterpart(main, other Variant) (Variant, bool) {
	if main.Built == nil || other.Built == nil {
		return main, true
	}
	node := main.Built.Counterpart(other.Built.Machine)
	if !node.HasConfig() {
		return Variant{}, false
	}
	return t.variantOf(&plan.Variant{Machine: node, Conditions: []string{node.When()}}), true
}
