package target

import (
	"ctrdlint/internal/assemble"
	"ctrdlint/internal/assemble/build"
)

// Twin returns what the target's main variant becomes under the conditions of another target's variant.
// It reports false if the target has no config then.
func (t *Target) Twin(main, other Variant) (Variant, bool) {
	if main.Built == nil || other.Built == nil {
		return main, true
	}
	node := main.Built.Twin(other.Built.Node)
	if !assemble.HasConfig(node) {
		return Variant{}, false
	}
	return t.variantOf(&build.Variant{Node: node, Conditions: []string{node.When()}}), true
}
