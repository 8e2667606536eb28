package fleet

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/check"
	"ctrdlint/internal/diff"
	"ctrdlint/internal/engine"
	"ctrdlint/internal/parallel"
	"ctrdlint/merge/release"
)

// againstRepository holds each node to its host's target, or else to the one that fits best.
func (c *comparer) againstRepository(kinds []*kind) ([]*Group, error) {
	result, err := engine.Check(c.ctx, c.files, engine.Options{Options: c.Options.Options, Paths: []string{c.Against}})
	if err != nil {
		return nil, fmt.Errorf("--against: %w", err)
	}
	checked, err := check.Run(result.Set, check.Options{Rules: c.Rules, KeepResults: true})
	if err != nil {
		return nil, err
	}
	if len(checked.Replays) == 0 {
		return nil, fmt.Errorf("--against: no node of %s could be checked", c.Against)
	}
	byHost := map[string][]int{}
	for i, replay := range checked.Replays {
		for _, host := range replay.Target.Hosts {
			for _, name := range slices.Compact([]string{strings.ToLower(host), shortHost(host)}) {
				byHost[name] = append(byHost[name], i)
			}
		}
		if len(replay.Target.Hosts) == 0 {
			byHost[replay.Target.Name] = append(byHost[replay.Target.Name], i)
		}
	}
	var parts []part
	for _, each := range kinds {
		index := map[string]int{}
		for _, member := range each.nodes {
			own := replaysOf(byHost, path.Base(member.name))
			at, seen := index[fmt.Sprint(own)]
			if !seen {
				at, index[fmt.Sprint(own)], parts = len(parts), len(parts), append(parts, part{replays: own})
			}
			parts[at].nodes = append(parts[at].nodes, member)
		}
	}
	failures := make([]error, len(parts))
	groups := make([]*Group, len(parts))
	parallel.For(len(parts), func(i int) bool {
		groups[i], failures[i] = c.bestFit(parts[i], checked.Replays)
		return failures[i] == nil
	})
	return groups, cmp.Or(failures...)
}

// part is the nodes of one kind that are held to the same targets: those of some replays, or with none any.
type part struct {
	nodes   []node
	replays []int
}

// replaysOf returns those of the host that a collected node is named after, as in gpu1-crictl-info.
func replaysOf(byHost map[string][]int, name string) []int {
	for {
		for _, host := range []string{name, strings.ToLower(name), shortHost(name)} {
			if byHost[host] != nil {
				return byHost[host]
			}
		}
		at := strings.LastIndexAny(name, "-_")
		if at < 0 || !slices.Contains([]string{"etc", "containerd", "config", "dump", "crictl", "info"}, name[at+1:]) {
			return nil
		}
		name = name[:at]
	}
}

// shortHost drops a domain, which an inventory and a collector need not both give. An address stays whole.
func shortHost(host string) string {
	short, _, _ := strings.Cut(strings.ToLower(host), ".")
	if strings.Trim(short, "0123456789") == "" {
		return host
	}
	return short
}

func (c *comparer) bestFit(each part, replays []check.Replay) (*Group, error) {
	var best *Group
	samples := map[release.Release]sample{}
	for i, replay := range replays {
		isOwn := slices.Contains(each.replays, i)
		if len(each.replays) > 0 && !isOwn {
			continue
		}
		actual, isLoaded := samples[replay.Release]
		if !isLoaded {
			var err error
			if actual, err = c.load(each.nodes[0], replay.Release); err != nil {
				return nil, err
			}
			samples[replay.Release] = actual
		}
		for number, variant := range replay.Variants {
			if isOwn && number > 0 && !variant.Built.IsGuess() { // The host's own variables say that it is not that.
				continue
			}
			group := groupOf(each.nodes, actual, c.differences(sample{Side: diff.SideOf(variant)}, actual))
			group.Target, group.When, group.IsBestFit = replay.Target.Name, c.Printer.Text(variant.When()), !isOwn
			if best == nil || len(group.Differences) < len(best.Differences) {
				best = group
			}
			if len(best.Differences) == 0 {
				return best, nil
			}
		}
	}
	return best, nil
}
