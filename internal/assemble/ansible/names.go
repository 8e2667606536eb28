package ansible

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/assemble/inventory"
)

// nameTargets calls each target after its inventory and the group or host that its owner would name, as in prod/gpu.
// Where two playbooks make different nodes of the same hosts, the later has its own name added.
func nameTargets(targets []*target) {
	type run struct {
		playbook  *playbook
		inventory *inventory.Inventory
	}
	// A group's name goes to the target that has most of its hosts.
	type share struct {
		target *target
		count  int
	}
	largest, counts := map[run]map[*inventory.Group]share{}, map[*target]map[*inventory.Group]int{}
	for _, t := range targets {
		of := run{t.playbook, t.inventory}
		if largest[of] == nil {
			largest[of] = map[*inventory.Group]share{}
		}
		counts[t] = t.countGroups()
		for group, count := range counts[t] {
			best := largest[of][group]
			if best.target == nil || count > best.count || count == best.count && best.target.readsOwn && !t.readsOwn {
				largest[of][group] = share{t, count}
			}
		}
	}
	takenBy := map[string]*playbook{}
	for _, t := range targets {
		owns := func(group *inventory.Group) bool { return largest[run{t.playbook, t.inventory}][group].target == t }
		if t.Name = t.label(counts[t], owns); t.inventory.Name != "" {
			t.Name = t.inventory.Name + "/" + cmp.Or(t.Name, inventory.All)
		}
		if earlier := takenBy[t.Name]; earlier != nil && earlier != t.playbook {
			base := path.Base(t.playbook.path)
			t.Name = strings.TrimPrefix(t.Name+"@"+strings.TrimSuffix(base, path.Ext(base)), "@")
		}
		takenBy[t.Name] = cmp.Or(takenBy[t.Name], t.playbook)
	}
}

// countGroups returns how many of the target's listed hosts each group has.
func (t *target) countGroups() map[*inventory.Group]int {
	counts, seen := map[*inventory.Group]int{}, map[*inventory.Host]bool{}
	for _, host := range t.members {
		if !seen[host] && t.inventory.Lists(host) {
			seen[host] = true
			for _, group := range host.Groups {
				counts[group]++
			}
		}
	}
	return counts
}

// label returns what tells a target from the others of its inventory. It is empty if that has no others.
func (t *target) label(counts map[*inventory.Group]int, owns func(*inventory.Group) bool) string {
	first := t.members[0]
	if !t.inventory.Lists(first) {
		return t.assumedLabel(first)
	}
	all := first.Groups[0]
	if counts[all] == all.Size {
		return ""
	}
	if counts[all] == 1 && t.readsOwn {
		return first.Name
	}
	// The groups that hold every host, the smallest first, and of those the deepest.
	around := slices.DeleteFunc(slices.Clone(first.Groups), func(group *inventory.Group) bool { return counts[group] < counts[all] })
	slices.Reverse(around)
	slices.SortStableFunc(around, func(a, b *inventory.Group) int { return cmp.Compare(a.Size, b.Size) })
	switch {
	case owns(around[0]) && (counts[all] > 1 || around[0].Size <= 2):
		return around[0].Name
	case counts[all] > 1 && len(around) > 2 && !t.readsOwn:
		return around[1].Name + "+" + around[0].Name
	}
	return first.Name
}

// assumedLabel returns the name of an assumed host, or the group whose variables or play set it apart.
func (t *target) assumedLabel(host *inventory.Host) string {
	if host.Name != "" {
		return host.Name
	}
	for _, p := range t.playbook.plays {
		if p.summary.writes {
			base := t.inventory.Join(&inventory.Host{}, t.inventory.Pattern(p.pattern()).Groups()...).GroupNames()
			own := slices.DeleteFunc(host.GroupNames(), func(group string) bool { return slices.Contains(base, group) })
			return strings.Join(own, "+")
		}
	}
	return ""
}
