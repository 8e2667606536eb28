package diff

import (
	"slices"

	"ctrdlint/internal/check"
)

// addVariants lists what changes only under a condition. Variants are paired by their conditions,
// and one whose condition the other side does not know is compared with that side's main variant.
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
	before, after := byCondition(c.Before.Variants), byCondition(c.After.Variants)
	compared := map[[2]int]bool{{0, 0}: true}
	for _, variant := range slices.Concat(c.After.Variants[1:], c.Before.Variants[1:]) {
		when := variant.When()
		indexes := [2]int{before[when], after[when]}
		was, is := c.Before.Variants[indexes[0]], c.After.Variants[indexes[1]]
		if compared[indexes] || !c.changesRelease() && sameFiles(was, is) {
			continue
		}
		compared[indexes] = true
		// Outcomes and findings are left out, since the check has graded those across all variants.
		inner := &comparison{printer: c.printer, Pair: Pair{
			Name: c.Name, Before: &Side{Node: was.Node, Result: was.Result}, After: &Side{Node: is.Node, Result: is.Result},
		}}
		inner.run()
		for _, each := range inner.items {
			if id := (listing{each.kind, each.name}); !listed[id] {
				listed[id], each.when = true, c.printer.Text(when)
				c.items = append(c.items, each)
			}
		}
	}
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
	if a.Built == nil || b.Built == nil || a.Built.Base != nil || !slices.Equal(a.Built.ConfigFiles(), b.Built.ConfigFiles()) {
		return false
	}
	return !slices.ContainsFunc(a.Built.ConfigFiles(), func(nodePath string) bool {
		first, _ := a.Built.File(nodePath)
		second, _ := b.Built.File(nodePath)
		return first.Text.String() != second.Text.String()
	})
}
