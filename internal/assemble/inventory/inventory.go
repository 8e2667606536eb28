// Package inventory reads what Ansible knows before a play starts: ansible.cfg, the hosts and groups of
// inventories in INI and YAML, host patterns, and the files of variables that apply to each host.
package inventory

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/merge/source"
)

// Inventory is what one run of Ansible is given with -i. It does not change once it has been read.
type Inventory struct {
	// Name is short, such as "prod". It is empty if the path tells nothing.
	Name string
	// Sources are the paths of its files. There are none if the repository holds only its variables.
	Sources []string
	// Hosts are in the order in which they are first listed.
	Hosts []*Host
	// Unread are the sources whose hosts and variables are unknown.
	Unread []Unread
	// IsSample says that it shows what a user may set, and not what they have set.
	IsSample bool

	repo *plan.Repo
	// dirs are those in which group_vars and host_vars are looked for.
	dirs   []string
	groups map[string]*Group
	hosts  map[string]*Host
	// hasInline says that a source sets a variable.
	hasInline bool
}

// Unread is a source that is dynamic, encrypted or not valid.
type Unread struct {
	Path string
	At   source.Span
	// Why completes "this was not checked, because ...".
	Why string
}

// Group is a set of hosts.
type Group struct {
	Name string
	// Size counts its hosts, with those of its children.
	Size int

	depth, priority   int
	parents, children []*Group
	hosts             []*Host
	inline            []*Variables
}

// Host is a machine with its groups.
type Host struct {
	// Name is empty for an assumed host that stands for any member of its groups.
	Name string
	// Groups are all that it belongs to, in the order in which their variables apply. The first is "all".
	Groups []*Group
	// Membership is the same for the hosts of an inventory that have the same groups.
	Membership string

	direct []*Group
	inline []*Variables
}

// The groups that every inventory has.
const (
	All       = "all"
	Ungrouped = "ungrouped"
)

// load reads some sources as one inventory, whose variables lie in some directories.
func load(repo *plan.Repo, name string, sources, dirs []string) *Inventory {
	inv := &Inventory{
		Name: name, Sources: sources, repo: repo, dirs: dirs, groups: map[string]*Group{}, hosts: map[string]*Host{},
	}
	inv.IsSample = isSample(repo, dirs[0]) || len(sources) == 1 && isSample(repo, sources[0])
	inv.group(All)
	inv.group(Ungrouped)
	for _, name := range sources {
		inv.read(name)
	}
	for _, group := range inv.groups {
		depthOf(group)
	}
	placed := map[string]*Host{}
	for _, host := range inv.Hosts {
		direct := strings.Join(namesOf(host.direct), " ")
		if placed[direct] == nil {
			placed[direct] = inv.place(host)
		}
		host.Groups, host.Membership = placed[direct].Groups, placed[direct].Membership
		for _, group := range host.Groups {
			group.Size++
		}
	}
	return inv
}

// isSample reports whether a file or a folder is named as an example. A whole project is none, nor is a domain.
func isSample(repo *plan.Repo, name string) bool {
	base := path.Base(name)
	return (strings.Contains(base, "sample") || strings.Contains(base, "example")) &&
		!strings.Contains(base, "example.com") && !isProject(repo, name)
}

func (inv *Inventory) group(name string) *Group {
	if inv.groups[name] == nil {
		inv.groups[name] = &Group{Name: name, priority: 1}
	}
	return inv.groups[name]
}

// adopt makes one group the child of another, and reports false if that would close a circle.
func adopt(parent, child *Group) bool {
	if child.Name == All || slices.Contains(withAncestors([]*Group{parent}), child) {
		return false
	}
	if !slices.Contains(child.parents, parent) {
		parent.children, child.parents = append(parent.children, child), append(child.parents, parent)
	}
	return true
}

func withAncestors(groups []*Group) []*Group {
	return reachable(groups, func(group *Group) []*Group { return group.parents })
}

// reachable returns some groups and then, breadth first, those that they lead to.
func reachable(groups []*Group, next func(*Group) []*Group) []*Group {
	var found []*Group
	seen := map[*Group]bool{}
	for queue := slices.Clone(groups); len(queue) > 0; queue = queue[1:] {
		if group := queue[0]; !seen[group] {
			seen[group], found, queue = true, append(found, group), append(queue, next(group)...)
		}
	}
	return found
}

// depthOf returns the length of the longest way from "all" to a group, and remembers it.
func depthOf(group *Group) int {
	if group.depth == 0 && group.Name != All {
		group.depth = 1
		for _, parent := range group.parents {
			group.depth = max(group.depth, depthOf(parent)+1)
		}
	}
	return group.depth
}

// place works out all the groups of a host from those that list it.
func (inv *Inventory) place(host *Host) *Host {
	groups := slices.DeleteFunc(withAncestors(host.direct), func(group *Group) bool {
		return group.Name == All || group.Name == Ungrouped
	})
	if len(groups) == 0 && host.Name != "" {
		groups = append(groups, inv.groups[Ungrouped])
	}
	groups = append(groups, inv.groups[All])
	host.Groups = groups
	slices.SortFunc(host.Groups, func(a, b *Group) int {
		return cmp.Or(cmp.Compare(a.depth, b.depth), cmp.Compare(a.priority, b.priority), cmp.Compare(a.Name, b.Name))
	})
	host.Membership = strings.Join(namesOf(host.Groups), " ")
	return host
}

func namesOf(groups []*Group) []string {
	names := make([]string, len(groups))
	for i, group := range groups {
		names[i] = group.Name
	}
	return names
}

// Join returns a copy of a host that is in some more groups, as group_by makes it. The host need not be listed.
func (inv *Inventory) Join(host *Host, groups ...string) *Host {
	joined := *host
	for _, name := range groups {
		group := cmp.Or(inv.groups[name], &Group{Name: name, depth: 1, priority: 1})
		joined.direct = append(slices.Clip(joined.direct), group)
	}
	return inv.place(&joined)
}

// Host returns the host with a name, or nil.
func (inv *Inventory) Host(name string) *Host { return inv.hosts[name] }

// Lists reports whether a host is one of the inventory's own, and not an assumed one.
func (inv *Inventory) Lists(host *Host) bool { return inv.hosts[host.Name] != nil }

// GroupNames returns the names of a host's groups, sorted and without "all".
func (h *Host) GroupNames() []string { return slices.Sorted(slices.Values(namesOf(h.Groups[1:]))) }

// Members returns the names of the hosts of each group, in Ansible's order.
func (inv *Inventory) Members() map[string][]string {
	type key struct{ inv *Inventory }
	return plan.Memo(inv.repo, key{inv}, func() map[string][]string {
		members := map[string][]string{}
		for name, group := range inv.groups {
			hosts := inv.Hosts
			if name != All && name != Ungrouped {
				hosts = nil
				for _, below := range reachable([]*Group{group}, func(each *Group) []*Group { return each.children }) {
					hosts = append(hosts, below.hosts...)
				}
			}
			members[name] = nil
			seen := map[*Host]bool{}
			for _, host := range hosts {
				if !seen[host] && slices.Contains(host.Groups, group) {
					seen[host], members[name] = true, append(members[name], host.Name)
				}
			}
		}
		return members
	})
}
