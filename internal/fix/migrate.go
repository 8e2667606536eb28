package fix

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"ctrdlint/internal/check"
	"ctrdlint/internal/discover"
	"ctrdlint/internal/patch"
	"ctrdlint/internal/profile"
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
	// CertsD turns inline mirrors and TLS keys into hosts.toml files.
	CertsD bool
}

// Migration is a proved patch that takes some targets to another release.
type Migration struct {
	Goal  Goal
	Files []patch.File
	Nodes []Node
	// Skipped names the targets that are left to a person, and says why.
	Skipped []string
}

// Node says what a migration means for one target.
type Node struct {
	Target  *discover.Target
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

// Migrate rewrites every file that a set's targets load for another release. It writes nothing.
func Migrate(set *discover.Set, goal Goal, options Options) (*Migration, error) {
	checked, err := check.Run(set, check.Options{Rules: options.Rules})
	if err != nil {
		return nil, err
	}
	secretsBefore := checked.Secrets
	g, err := newFleet(set, options)
	if err != nil {
		return nil, err
	}
	migration, whole := &Migration{Goal: goal}, map[string]edited{}
	drafts := make([]migrationDraft, g.own)
	for index := range drafts {
		drafts[index] = g.draftMigration(index, goal, nil)
		if why := drafts[index].skipped; why != nil {
			migration.Skipped = append(migration.Skipped, g.targets[index].Name+": "+why.Error())
		}
		for name, file := range drafts[index].files {
			// A file that one target needs more in is tried for all of them.
			if len(file.after) >= len(whole[name].after) {
				whole[name] = file
			}
		}
	}
	if len(migration.Skipped) == g.own && g.own > 0 {
		return nil, errors.New(migration.Skipped[0])
	}
	var secrets []source.Span
	migrated := map[string]bool{}
	for index, each := range drafts {
		if each.skipped != nil {
			continue
		}
		if g.differsFor(index, each.files, whole) {
			each = g.draftMigration(index, goal, whole)
		}
		if err := cmp.Or(each.failed, each.skipped); err != nil {
			return nil, fmt.Errorf("%s: %w", g.targets[index].Name, err)
		}
		migration.Nodes, secrets = append(migration.Nodes, each.node), append(secrets, each.secrets...)
		migrated[g.targets[index].Name] = true
	}
	migration.Files = patchOf(whole, secretsBefore, secrets)
	return migration, g.checkUnmigrated(migrated, whole)
}

// migrationDraft is the migration of one target, without its simulations.
type migrationDraft struct {
	files   map[string]edited
	node    Node
	secrets []source.Span
	// failed stops the whole migration. skipped says why a target that ctrdlint cannot write is left out of it.
	failed, skipped error
}

// draftMigration plans a target's migration, and proves its own files or else those that all targets agree on.
func (g *fleet) draftMigration(index int, goal Goal, agreed map[string]edited) migrationDraft {
	m := &move{fleet: g, Goal: goal, index: index}
	defer g.targets[index].Forget()
	files, err := m.draft()
	if err == nil {
		if agreed != nil {
			files = agreed
		}
		if err = m.prove(files); err != nil {
			err = fmt.Errorf("cannot be migrated to %s: %w", goal.To, err)
		}
	}
	if err != nil && (g.targets[index].IsAssembled() || errors.Is(err, refusal(whyAssumedRoot))) {
		return migrationDraft{skipped: err}
	}
	return migrationDraft{files: files, node: m.node, secrets: m.secrets, failed: err}
}

// differsFor reports whether a target would get other files than it has drafted.
func (g *fleet) differsFor(index int, drafted, whole map[string]edited) bool {
	for name := range g.inputs[index] {
		if !bytes.Equal(drafted[name].after, whole[name].after) {
			return true
		}
	}
	return false
}

// checkUnmigrated fails if a target that is not being migrated would suffer.
func (g *fleet) checkUnmigrated(migrated map[string]bool, files map[string]edited) error {
	for _, index := range g.otherReaders(-1, files) {
		if migrated[g.targets[index].Name] {
			continue
		}
		if err := g.harmTo(index, nil, files, nil); err != nil {
			return fmt.Errorf("the files are shared, and %w; migrate the targets together", err)
		}
	}
	return nil
}

// startingRelease returns the release whose values a migration keeps: the newest that is named and
// comes before the goal, or else the newest for which the files' config version is the newest.
func startingRelease(target *discover.Target, to release.Release) (release.Release, error) {
	newest, err := merge.Simulate(target.Main(target.Releases[0]).Node, release.Newest())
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
		return release.Release{}, fmt.Errorf("the files have version %d, and containerd %s reads none above %d; "+
			"migrate only goes forward", version, to, limit)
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
		if line.Compare(to) < 0 && profile.Of(line).ConfigVersion == max(version, 2) &&
			version < profile.Of(to).ConfigVersion {
			return line, nil
		}
	}
	return to, nil
}
