package fix

import (
	"fmt"
	"slices"

	"ctrdlint/internal/check"
	"ctrdlint/internal/patch"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/target"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/release"
	"ctrdlint/merge/source"
)

// Goal says where a migration leads.
type Goal struct {
	To release.Release
	// KeepDefaults writes down the defaults that would change.
	KeepDefaults bool
	// CertsD turns inline mirrors and TLS settings into hosts.toml files.
	CertsD bool
}

// Migration is a proved patch that takes a project's targets to another release.
type Migration struct {
	Goal  Goal
	Files []patch.File
	Nodes []Node
}

// Node says what a migration means for one target.
type Node struct {
	Target  *target.Target
	From    release.Release
	Version int
	// Lost are values in effect that have no equivalent.
	Lost []Loss
	// Displaced are lines that were not in effect, and are comments now, since they would override a value that was.
	Displaced []source.Span
	// Revived are written values that start to count, and Defaults the defaults that change.
	Revived, Defaults []Effect
	// Routes are the registries whose pulls try other addresses.
	Routes []Effect
	// Drivers has the change of the default runtime's cgroup driver, if there is one.
	Drivers []Effect
	// Pinned are the values that the patch writes down in order to keep them, as their Before.
	Pinned []Effect
	// Findings are the errors and warnings that the node has on the new release, and did not have before.
	Findings []lint.Finding
	// Unedited says which files had to be left as they are, and why.
	Unedited []string
}

// Loss is a value in effect that the new release has no key for.
type Loss struct {
	Span   source.Span
	Key    merge.Key
	Data   any
	Remedy string
	// Idle is set if the value was a default, or is what the new release does anyway.
	Idle bool
}

// Migrate rewrites every file that a project's targets load for another release. It writes nothing.
func Migrate(p *target.Set, goal Goal, options Options) (*Migration, error) {
	if _, err := check.Run(p, check.Options{Rules: options.Rules}); err != nil {
		return nil, err
	}
	groups, err := groupsOf(p, options)
	if err != nil {
		return nil, err
	}
	migration := &Migration{Goal: goal}
	var all []map[string]edited
	for _, g := range groups {
		files, nodes, err := g.migrate(goal)
		if err != nil {
			return nil, err
		}
		all, migration.Nodes = append(all, files), append(migration.Nodes, nodes...)
	}
	migration.Files, err = patchOf(all)
	return migration, err
}

func (g *group) migrate(goal Goal) (map[string]edited, []Node, error) {
	whole, moves := map[string]edited{}, make([]*move, g.own)
	for i := range moves {
		moves[i] = &move{group: g, Goal: goal, index: i}
		files, err := moves[i].draft()
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", g.targets[i].Name, err)
		}
		for name, file := range files {
			// A file that one target needs more in is tried for all of them.
			if len(file.after) >= len(whole[name].after) {
				whole[name] = file
			}
		}
	}
	nodes := make([]Node, len(moves))
	for i, each := range moves {
		if err := each.prove(whole); err != nil {
			return nil, nil, fmt.Errorf("%s: cannot be migrated to %s: %w", g.targets[i].Name, goal.To, err)
		}
		nodes[i] = each.node
	}
	return whole, nodes, g.checkNeighbours(whole)
}

// checkNeighbours fails if a target that is not being migrated would suffer.
func (g *group) checkNeighbours(files map[string]edited) error {
	if g.own == len(g.targets) {
		return nil
	}
	before, err := g.evaluate(nil)
	if err != nil {
		return err
	}
	after, err := g.evaluate(files)
	if err != nil {
		return err
	}
	for i, was := range before.runs {
		if slices.ContainsFunc(g.targets[:g.own], func(own *target.Target) bool { return own.Name == was.Target.Name }) {
			continue
		}
		if err := harm(was, after.runs[i], intent{}); err != nil {
			return fmt.Errorf("the files are shared, and %w; migrate the targets together", err)
		}
	}
	return nil
}

// runOn checks one target, with some files edited, on one release.
func (g *group) runOn(index int, files map[string]edited, rel release.Release) (*run, error) {
	runs, err := g.check([]*target.Target{g.overlay(index, files).On(rel)})
	if err != nil {
		return nil, err
	}
	return runs[0], nil
}

// startingRelease returns the release whose values a migration keeps: the newest that is named and
// comes before the goal, or else the newest for which the files' config version is the newest.
func startingRelease(target *target.Target, to release.Release) (release.Release, error) {
	newest, err := merge.Simulate(target.Node, release.Newest())
	if err != nil {
		return release.Release{}, err
	}
	version := 0
	for _, file := range newest.Files {
		version = max(version, file.Version)
		if file.Version == 0 && !target.Pinned {
			version = max(version, min(versionOfNames(file), profile.Of(to).ConfigVersion))
		}
	}
	if limit := profile.Of(to).ConfigVersion; version > limit {
		return release.Release{}, fmt.Errorf("the files have version %d, and containerd %s reads none above %d; migrate only goes forward", version, to, limit)
	}
	for _, named := range slices.Backward(target.Releases) {
		if target.Pinned && named.Compare(to) < 0 && profile.Of(named).ConfigVersion >= version {
			return named, nil
		}
	}
	if target.Pinned && target.Releases[0].Compare(to) >= 0 {
		return to, nil
	}
	for _, line := range slices.Backward(release.Lines()) {
		if line.Compare(to) < 0 && profile.Of(line).ConfigVersion == max(version, 2) && version < profile.Of(to).ConfigVersion {
			return line, nil
		}
	}
	return to, nil
}
