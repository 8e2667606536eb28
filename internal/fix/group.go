package fix

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"ctrdlint/internal/check"
	"ctrdlint/internal/host"
	"ctrdlint/internal/patch"
	"ctrdlint/internal/target"
	"ctrdlint/lint"
	"ctrdlint/merge/source"
)

// group is a set of targets that share files, so that a patch for one is proved on all.
type group struct {
	set     *target.Set
	options Options
	targets []*target.Target
	// own counts the first targets, whose findings are fixed. The others must only come to no harm.
	own int
	// nodePaths says where each target has a file, by the file's name.
	nodePaths []map[string][]string
	// known has the names of the files that some target of the project reads.
	known map[string]bool
	// exposures has those that were looked up, by the file's name.
	exposures map[string]host.Exposure
}

// groupsOf sorts a project's targets, which must have been checked, and their neighbours into groups.
func groupsOf(p *target.Set, options Options) ([]*group, error) {
	neighbours, err := p.Neighbours()
	if err != nil {
		return nil, err
	}
	if len(neighbours) > 0 {
		if _, err := check.Run(p.Of(neighbours), check.Options{Rules: options.Rules, KeepResults: true}); err != nil {
			return nil, err
		}
	}
	targets := slices.Concat(p.Targets, neighbours)
	paths, readers, forest := make([]map[string][]string, len(targets)), map[string]int{}, make(forest, len(targets))
	known := map[string]bool{}
	for i, target := range targets {
		paths[i], forest[i] = map[string][]string{}, i
		for _, nodePath := range target.Opened() {
			name := target.Origin(nodePath)
			paths[i][name], known[name] = append(paths[i][name], nodePath), true
			if first, shared := readers[name]; shared && !(target.HasAssumedRoot() && nodePath == target.RootFile()) {
				forest.join(first, i)
			} else {
				readers[name] = i
			}
		}
	}
	var groups []*group
	byRoot := map[int]*group{}
	for i, target := range targets {
		g := byRoot[forest.of(i)]
		if g == nil {
			g = &group{set: p, options: options, known: known, exposures: map[string]host.Exposure{}}
			byRoot[forest.of(i)], groups = g, append(groups, g)
		}
		if g.targets, g.nodePaths = append(g.targets, target), append(g.nodePaths, paths[i]); i < len(p.Targets) {
			g.own++
		}
	}
	return slices.DeleteFunc(groups, func(g *group) bool { return g.own == 0 }), nil
}

// forest is a union-find forest over the indexes of targets.
type forest []int

func (l forest) of(i int) int {
	for ; l[i] != i; i = l[i] {
		l[i] = l[l[i]]
	}
	return i
}

func (l forest) join(a, b int) { l[l.of(b)] = l.of(a) }

// whyNotEditable says why a file must be left as it is, or returns "".
func (g *group) whyNotEditable(target *target.Target, file *source.File) string {
	_, onDisk := target.DiskPath(file.Path)
	switch owner := target.Owner(file); {
	case file.Assumed || target.HasAssumedRoot() && !isHostsFile(file.Path):
		return whyAssumedRoot
	case g.options.others[file.Name]:
		return file.Name + " would have to change too; name the folder that has both files"
	case !onDisk && file.Data == nil:
		return "there is no folder for " + file.Path
	case owner != "" && !slices.Contains(g.options.Owners, owner):
		return fmt.Sprintf("%s belongs to %s (if that is you, pass --owner %s)", file.Name, owner, owner)
	case g.set.Borrows(file.Name):
		return file.Name + " is not part of the tree"
	}
	return ""
}

// edited is a file of the tree, with its new content. A file that is new has no Data.
type edited struct {
	*source.File

	after []byte
}

// state is a group with some files edited, checked on every release.
type state struct {
	files map[string]edited
	runs  []*run
}

// with returns the edits of a state followed by more.
func (s *state) with(more map[string]edited) map[string]edited {
	files := map[string]edited{}
	maps.Copy(files, s.files)
	for name, file := range more {
		if earlier, ok := files[name]; ok {
			file.File = earlier.File
		}
		files[name] = file
	}
	return files
}

// overlay returns one of the targets with the edits that reach it.
func (g *group) overlay(index int, files map[string]edited) *target.Target {
	contents := map[string][]byte{}
	for name, nodePaths := range g.nodePaths[index] {
		if file, isEdited := files[name]; isEdited {
			for _, nodePath := range nodePaths {
				contents[nodePath] = file.after
			}
		}
	}
	return g.targets[index].Overlay(contents)
}

// apply carries out a plan, and finds the targets that get the files which none has read yet.
func (g *group) apply(planned *plan) (map[string]edited, error) {
	files, err := planned.apply()
	for name, file := range files {
		if g.known[name] {
			continue
		}
		for i, target := range g.targets {
			if target.Origin(file.Path) == name {
				g.nodePaths[i][name] = []string{file.Path}
			}
		}
	}
	if err != nil {
		return nil, err
	}
	return files, g.keepsSecrets(planned, files)
}

// evaluate checks every target with some files edited.
func (g *group) evaluate(files map[string]edited) (*state, error) {
	targets := make([]*target.Target, len(g.targets))
	for i := range targets {
		targets[i] = g.overlay(i, files)
	}
	runs, err := g.check(targets)
	return &state{files, runs}, err
}

// check runs the rules on copies of the first targets.
func (g *group) check(targets []*target.Target) ([]*run, error) {
	checked, err := check.Run(g.set.Of(targets), check.Options{Rules: g.options.Rules, KeepResults: true})
	if err != nil {
		return nil, err
	}
	runs, index := make([]*run, len(checked.Replays)), 0
	for i, each := range checked.Replays {
		if each.Target != targets[index] {
			index++
		}
		runs[i] = newRun(each, index < g.own)
	}
	return runs, nil
}

// findings returns those of the group's own targets.
func (s *state) findings() []lint.Finding {
	var findings []lint.Finding
	for _, each := range s.runs {
		if each.isOwn {
			findings = append(findings, each.Findings...)
		}
	}
	// Releases may word one finding in several ways.
	return slices.CompactFunc(lint.Fold(findings), func(a, b lint.Finding) bool { return placeOf(a) == placeOf(b) && a.Severity == b.Severity })
}

// A run and a file cost about as much as this many bytes of input.
const bytesPerRun, bytesPerFile = 4096, 256

// size is about what it costs to evaluate the group, in bytes of input.
func (g *group) size() int {
	size := 0
	for _, t := range g.targets {
		perRun := bytesPerRun
		for _, nodePath := range t.Opened() {
			if info, err := fs.Stat(t.FS, nodePath[1:]); err == nil {
				perRun += bytesPerFile + int(info.Size())
			}
		}
		for _, manifest := range t.Manifests {
			perRun += len(manifest.Data)
		}
		size += perRun * len(t.Releases)
	}
	return size
}

// patchOf returns the files that differ, sorted by name. Two groups may only agree on a file.
func patchOf(all []map[string]edited) ([]patch.File, error) {
	byName := map[string]patch.File{}
	for _, files := range all {
		for _, name := range slices.Sorted(maps.Keys(files)) {
			file := files[name]
			if other, ok := byName[name]; ok && !bytes.Equal(other.After, file.after) {
				return nil, fmt.Errorf("%s: the targets that share it need different changes; choose one with --target", name)
			}
			if !bytes.Equal(file.Data, file.after) {
				byName[name] = patch.File{Name: name, Before: file.Data, After: file.after}
			}
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b patch.File) int { return strings.Compare(a.Name, b.Name) }), nil
}
