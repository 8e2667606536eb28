package target

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/assemble"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/settings"
	"ctrdlint/internal/show"
	"ctrdlint/internal/sniff"
	"ctrdlint/merge/source"
)

// Unchecked is a file that plainly makes or edits containerd's config, and that no target accounts for.
type Unchecked struct {
	Span source.Span
	// Why is a clause that says what stands in the way.
	Why   string
	Scope *Scope
}

// survey is all that a search of one directory finds.
type survey struct {
	repo *repository
	// places are stored configs, and sources what makes the others.
	places  []place
	sources []assemble.Found
	// nested are the directories below that have settings of their own.
	nested    []string
	skipped   []Skipped
	unchecked []Unchecked
	// excludesMaker says that the settings have excused a file that would be not-checked.
	excludesMaker bool
}

// search finds the stored configs below a directory, then the templates and recipes, and lists what is left.
// The directory may itself be a node, which is then given as top.
func (l *loader) search(s *Scope, dir string, top *place) (*survey, error) {
	found := &survey{repo: l.repositoryOf(dir, true)}
	files, err := found.repo.listing()
	if err != nil {
		return nil, err
	}
	declared := s.declaredPaths()
	files = slices.DeleteFunc(found.within(dir, files), declared.cover)
	stored := discover(l.ws, dir, files, s.Excludes, top)
	found.places, found.skipped = stored.places, stored.skipped

	for _, submodule := range l.ws.Submodules(found.repo.top) {
		if _, inside := nodefs.Below(dir, submodule); inside && !l.ws.IsRepository(submodule) && !s.Excludes(submodule) {
			found.skipped = append(found.skipped, Skipped{l.ws.NameOf(submodule), "is a submodule that is not checked out"})
		}
	}

	var candidates []*source.File
	for _, file := range found.repo.mentions(dir, declared) {
		name := l.ws.Abs(file.Name)
		_, listed := slices.BinarySearch(files, name)
		switch {
		case listed && !s.Excludes(name):
			candidates = append(candidates, file)
		case listed && path.Ext(name) != ".toml" && !sniff.Maker(file).IsZero():
			found.skipped, found.excludesMaker = append(found.skipped, Skipped{file.Name, excludedReason}), true
		}
	}
	vars, err := l.variables(s, &s.Node)
	if err != nil {
		return nil, err
	}
	found.addSources(assemble.Find(found.repo.Repo, candidates, vars), stored)
	found.addUnchecked(s, candidates, stored)
	return found, nil
}

// within returns the files below a directory, less those that other settings govern.
func (v *survey) within(dir string, files []string) []string {
	isIn := func(dir, file string) bool {
		_, ok := nodefs.Below(dir, file)
		return ok
	}
	for _, file := range files {
		if path.Base(file) == settings.FileName && path.Dir(file) != dir && isIn(dir, file) && asideReason(nodefs.Relative(dir, file)) == "" {
			v.nested = append(v.nested, path.Dir(file))
		}
	}
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		return !isIn(dir, file) || slices.ContainsFunc(v.nested, func(nested string) bool { return isIn(nested, file) })
	})
}

// addSources settles which checks a file that is both stored and installed: the recipe if that
// adds anything, since it knows the node better, and otherwise the stored place, with the recipe's release.
func (v *survey) addSources(sources []assemble.Found, stored *discovery) {
	absorbed := map[int]bool{}
	for _, found := range sources {
		if found.Plan.Weak && stored.isCovered(path.Join(v.repo.top, found.Path)) {
			continue
		}
		copied, onlyCopies := found.Copy()
		if at := v.placeOf(copied); onlyCopies && at >= 0 && v.places[at].form != fragments {
			v.places[at].pins = append(v.places[at].pins, found.Sample.Pins...)
			v.places[at].installers = append(v.places[at].installers, found.Accounts()...)
			continue
		}
		supplied := found.Supplies()
		for i, at := range v.places {
			absorbed[i] = absorbed[i] || v.suppliesAll(supplied, at)
		}
		v.sources = append(v.sources, found)
	}
	var kept []place
	for i, at := range v.places {
		if !absorbed[i] {
			kept = append(kept, at)
		}
	}
	v.places = kept
}

// placeOf returns the index of the place whose root file lies at a path of the repository, or -1.
func (v *survey) placeOf(inside string) int {
	return slices.IndexFunc(v.places, func(at place) bool { return v.repo.inside(at.mainPath()) == inside })
}

// suppliesAll reports whether all the TOML of a place is among some files.
func (v *survey) suppliesAll(files map[string]bool, at place) bool {
	inside := v.repo.inside(at.mainPath())
	if at.isFile || at.form == rootFS || at.form == configFolder {
		return files[inside]
	}
	return !slices.ContainsFunc(v.repo.Below(inside), func(each string) bool { return path.Ext(each) == ".toml" && !files[each] })
}

func (v *survey) addUnchecked(s *Scope, candidates []*source.File, stored *discovery) {
	accounted := map[string]bool{}
	for _, found := range v.sources {
		for _, inside := range found.Accounts() {
			accounted[inside] = true
		}
	}
	for _, at := range v.places {
		for _, inside := range at.installers {
			accounted[inside] = true
		}
	}
	isAccounted := func(skipped Skipped) bool { return accounted[v.repo.inside(v.repo.ws.Abs(skipped.File))] }
	v.skipped = slices.DeleteFunc(v.skipped, isAccounted)
	for _, unread := range slices.DeleteFunc(stored.unread, isAccounted) {
		inside := v.repo.inside(v.repo.ws.Abs(unread.File))
		if file := v.repo.Read(inside); file != nil {
			accounted[inside] = true
			v.unchecked = append(v.unchecked, Unchecked{file.Line(1), unread.Reason, s})
		}
	}
	for _, file := range candidates {
		if accounted[v.repo.PathOf(file)] || path.Ext(file.Name) == ".toml" || stored.isCovered(v.repo.ws.Abs(file.Name)) {
			continue
		}
		if line := sniff.Maker(file); !line.IsZero() {
			v.unchecked = append(v.unchecked, Unchecked{line, "ctrdlint cannot tell what config this file makes", s})
		}
	}
}

// isEmpty reports whether the search has nothing to check or to say.
func (v *survey) isEmpty() bool {
	return len(v.places)+len(v.sources)+len(v.nested)+len(v.unchecked) == 0 && !v.excludesMaker
}

// loadDiscovered adds the targets that a search of a directory finds.
func (l *loader) loadDiscovered(s *Scope, dir string, top *place) error {
	found, err := l.search(s, dir, top)
	if err != nil {
		return err
	}
	if found.isEmpty() {
		return nothingIn(l.ws.NameOf(dir), found.skipped)
	}
	for _, at := range found.places {
		at.repo = found.repo
		name := placeName(l.ws, at)
		if earlier := l.earlierNodeOf(at, found.places); earlier != nil {
			name, at.form, at.path, at.isFile = earlier.Name, configFolder, path.Dir(earlier.at.mainPath()), false
			if earlier.at.form == rootFS {
				at.form, at.path, at.config = rootFS, earlier.at.path, earlier.at.config
			}
		}
		if err := l.loadPlace(s, at, name); err != nil {
			return err
		}
	}
	for _, made := range found.sources {
		if err := l.loadSource(s, &settings.Target{Name: sourceName(made)}, found.repo, made); err != nil {
			return err
		}
	}
	l.Skipped = append(l.Skipped, found.skipped...)
	l.addScope(s)
	return l.loadRest(s, found)
}

// loadUndeclaredRest says what a repository holds beside the targets that its settings declare.
func (l *loader) loadUndeclaredRest(s *Scope) error {
	found, err := l.search(s, s.Dir, nil)
	if err != nil {
		return err
	}
	const why = "no target in " + settings.FileName + " covers it"
	for _, at := range found.places {
		if file := found.firstFile(at); file != nil && !l.Borrows(file.Name) {
			found.unchecked = append(found.unchecked, Unchecked{file.Line(1), why, s})
		}
	}
	declared := s.declaredPaths()
	for _, made := range found.sources {
		isDeclared := func(inside string) bool { return declared.cover(path.Join(found.repo.top, inside)) }
		if !slices.ContainsFunc(made.Accounts(), isDeclared) {
			line := cmp.Or(sniff.Maker(made.Plan.File), made.Plan.File.Line(1))
			found.unchecked = append(found.unchecked, Unchecked{line, why, s})
		}
	}
	return l.loadRest(s, found)
}

// loadRest takes in what was not understood, and the directories that have their own settings.
func (l *loader) loadRest(s *Scope, found *survey) error {
	if len(l.options.Targets) == 0 && len(found.unchecked) > 0 {
		l.Unchecked = append(l.Unchecked, found.unchecked...)
		l.addScope(s)
	}
	for _, dir := range found.nested {
		if s.Excludes(dir) {
			continue
		}
		if err := l.loadPath(dir); err != nil && !errors.Is(err, errNoConfig) {
			return err
		}
	}
	return nil
}

func sourceName(found assemble.Found) string {
	return strings.TrimSuffix(found.Plan.File.Name+"#"+found.Plan.Part, "#")
}

// loadSource adds a target that a template or a recipe makes.
func (l *loader) loadSource(s *Scope, declared *settings.Target, repo *repository, found assemble.Found) error {
	return l.add(s, declared, func(t *Target) (*nodefs.Stack, error) {
		t.repo, t.home, t.found = repo, path.Join(repo.top, found.Path), found.With(t.vars)
		return found.Sample.Stack(), nil
	})
}

// errNoConfig is in the error for a directory in which a search finds nothing.
var errNoConfig = fmt.Errorf("%w: no containerd configuration", ErrNothingToCheck)

func nothingIn(dir string, skipped []Skipped) error {
	const shown = 5
	var details strings.Builder
	for _, file := range skipped[:min(len(skipped), shown)] {
		fmt.Fprintf(&details, "; skipped %s (%s)", file.File, file.Reason)
	}
	if len(skipped) > shown {
		details.WriteString(" " + show.More(len(skipped)-shown))
	}
	return fmt.Errorf("%w in %q%s; name a file, or declare a target in %s", errNoConfig, dir, details.String(), settings.FileName)
}

// earlierNodeOf returns the base's target that has lost its root file and to which a place belongs, or nil.
func (l *loader) earlierNodeOf(at place, places []place) *Target {
	if l.options.Base == nil || at.form == rootFS || at.form == configFolder {
		return nil
	}
	for _, earlier := range l.options.Base.Targets {
		root := earlier.at.mainPath()
		remains := slices.ContainsFunc(places, func(other place) bool { return other.mainPath() == root })
		if earlier.at.path == "" || path.Base(root) != rootName || remains { // A template has no place.
			continue
		}
		liesBeside := at.form != oneFile && path.Dir(root) == path.Dir(at.path)
		inside, isBelow := nodefs.Below(earlier.at.path, at.path)
		if liesBeside || earlier.at.form == rootFS && isBelow && isInSystemDir(inside) {
			return earlier
		}
	}
	return nil
}

// isInSystemDir reports whether a relative path starts with a folder that a root file system has.
func isInSystemDir(inside string) bool {
	first, _, _ := strings.Cut(inside, "/")
	return slices.Contains([]string{"etc", "home", "lib", "opt", "root", "run", "srv", "tmp", "usr", "var"}, first)
}

// firstFile returns the file that stands for a place in a report, or nil.
func (v *survey) firstFile(at place) *source.File {
	paths := append([]string{v.repo.inside(at.mainPath())}, v.repo.Below(v.repo.inside(at.path))...)
	for _, inside := range paths {
		if file := v.repo.Read(inside); file != nil && (inside == paths[0] || mayBeConfig(path.Base(inside))) {
			return file
		}
	}
	return nil
}
