package fix

import (
	"path"
	"slices"

	"ctrdlint/internal/check"
	"ctrdlint/internal/discover"
)

// whyAssumedRoot is the refusal to edit a drop-in on a guess. A main config file that names the same plugin can lose
// all its keys.
const whyAssumedRoot = "the main config file is not among the files, so no patch can be proved; " +
	"name the folder that has it, or add it with --with FILE=/etc/containerd/config.toml"

// withRealRoots replaces each target that is only drop-ins by the targets around it that import them.
// It also returns the names of the files that this brings in, which are not to be edited.
// The set must have been checked.
func withRealRoots(set *discover.Set, options Options) (*discover.Set, map[string]bool, error) {
	if !slices.ContainsFunc(set.Targets, (*discover.Target).HasAssumedRoot) {
		return set, nil, nil
	}
	var targets []*discover.Target
	named := map[string]bool{}
	for _, t := range set.Targets {
		own := filesRead(t)
		for _, name := range own {
			named[name] = true
		}
		dropIns := slices.DeleteFunc(own, func(name string) bool { return !isDropIn(name) })
		if !t.HasAssumedRoot() || t.IsAssembled() || len(dropIns) == 0 {
			targets = append(targets, t)
			continue
		}
		around := set.Around(t, dropIns[0])
		if _, err := check.Run(set.Of(around), check.Options{Rules: options.Rules}); err != nil {
			return nil, nil, err
		}
		around = slices.DeleteFunc(around, func(other *discover.Target) bool {
			return !slices.Contains(filesRead(other), dropIns[0])
		})
		if len(around) == 0 {
			around = append(around, t)
		}
		for _, other := range around {
			if !slices.ContainsFunc(targets, func(known *discover.Target) bool { return known.Name == other.Name }) {
				targets = append(targets, other)
			}
		}
	}
	others := map[string]bool{}
	for _, t := range targets {
		for _, name := range filesRead(t) {
			others[name] = !named[name]
		}
	}
	return set.Of(targets), others, nil
}

// filesRead returns the names of the files that checks of a target have read.
func filesRead(t *discover.Target) []string {
	names := t.Opened()
	for i, nodePath := range names {
		names[i] = t.Origin(nodePath)
	}
	return names
}

func isDropIn(name string) bool { return path.Ext(name) == ".toml" && !isHostsFile(name) }

// isHostsFile reports whether a file means the same whatever the main config file says.
func isHostsFile(name string) bool { return path.Base(name) == "hosts.toml" }
