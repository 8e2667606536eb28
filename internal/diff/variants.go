package diff

import (
	"slices"

	"ctrdlint/internal/check"
	"ctrdlint/merge"
)

// addVariants lists what changes only under a condition. Each variant of either side is compared
// with what the other side makes under the same conditions.
func (c *comparison) addVariants() {
	if c.Before == nil || c.After == nil || len(c.Before.Variants)+len(c.After.Variants) <= 2 {
		return
	}
	type listing struct {
		kind kind
		name string
	}
	listed := map[listing]bool{}
	for _, each := range c.items {
		listed[listing{each.kind, each.name}] = true
	}
	for _, pair := range c.pairVariants() {
		// Outcomes and findings are left out, since the check has graded those across all variants.
		inner := &comparison{printer: c.printer, Pair: Pair{
			Name:   c.Name,
			Before: &Side{Node: pair.before.Node, Result: pair.before.Result},
			After:  &Side{Node: pair.after.Node, Result: pair.after.Result},
		}}
		inner.run()
		for _, each := range inner.items {
			id := listing{each.kind, each.name}
			if !listed[id] {
				listed[id], each.when = true, c.printer.Text(pair.when)
				c.items = append(c.items, each)
			}
		}
		c.restart = c.restart || inner.restart
	}
}

// variantPair is the node before and after, under one condition.
type variantPair struct {
	when          string
	before, after check.Variant
}

// pairVariants returns the pairs that may differ, less that of the main variants.
func (c *comparison) pairVariants() []variantPair {
	var pairs []variantPair
	paired := map[[2]*merge.Result]bool{{c.Before.Result, c.After.Result}: true}
	add := func(when string, before, after check.Variant) {
		id := [2]*merge.Result{before.Result, after.Result}
		if !paired[id] && (c.changesRelease() || !sameFiles(before, after)) {
			paired[id], pairs = true, append(pairs, variantPair{when, before, after})
		}
	}
	before, after := byCondition(c.Before.Variants), byCondition(c.After.Variants)
	for _, variant := range c.After.Variants[1:] {
		twin, ok := c.Before.twinOf(variant, before)
		if ok {
			add(variant.When(), twin, variant)
		}
	}
	for _, variant := range c.Before.Variants[1:] {
		twin, ok := c.After.twinOf(variant, after)
		if ok {
			add(variant.When(), variant, twin)
		}
	}
	return pairs
}

// twinOf returns the side's node under the conditions of the other side's variant. Known has those that
// the check has simulated. It reports false if the side has no config then, or none that can be read.
func (s *Side) twinOf(other check.Variant, known map[string]int) (check.Variant, bool) {
	at, isKnown := known[other.When()]
	if isKnown {
		return s.Variants[at], true
	}
	twin, ok := s.target.Counterpart(s.Variants[0].Variant, other.Variant)
	if !ok {
		return check.Variant{}, false
	}
	at, isKnown = known[twin.When()]
	if isKnown || twin.Built == nil {
		return s.Variants[at], true
	}
	result, err := merge.Simulate(twin.Node, s.Result.Release)
	return check.Variant{Variant: twin, Result: result}, err == nil
}

// idleSources names the templates and recipes that were edited with no effect on this release.
func (c *comparison) idleSources() []string {
	if c.Before == nil || c.After == nil || len(c.Before.Variants) == 0 || !c.compared || len(c.items) > 0 {
		return nil
	}
	before := map[string]string{}
	for _, file := range c.Before.Variants[0].Sources() {
		before[file.Name] = statementsOf(file)
	}
	var names []string
	for _, file := range c.After.Variants[0].Sources() {
		old, existed := before[file.Name]
		if existed && old != statementsOf(file) {
			names = append(names, file.Name)
		}
	}
	return names
}

// byCondition returns the index of the variant that each condition leads to.
func byCondition(variants []check.Variant) map[string]int {
	indexes := map[string]int{}
	for i, variant := range variants {
		if variant.Built == nil {
			continue
		}
		for _, condition := range variant.Built.Conditions {
			indexes[condition] = i
		}
	}
	return indexes
}

// sameFiles reports whether two plans have written the same configs.
func sameFiles(a, b check.Variant) bool {
	if a.Built == nil || b.Built == nil || a.Built.Base != nil {
		return false
	}
	if !slices.Equal(a.Built.ConfigFiles(), b.Built.ConfigFiles()) {
		return false
	}
	return !slices.ContainsFunc(a.Built.ConfigFiles(), func(nodePath string) bool {
		first, _ := a.Built.File(nodePath)
		second, _ := b.Built.File(nodePath)
		return first.Text.String() != second.Text.String()
	})
}
