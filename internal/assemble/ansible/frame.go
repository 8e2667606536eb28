package ansible

import (
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/assemble/template"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// frame is where a task stands. It is a value: what a block or an include adds ends with it.
type frame struct {
	play *play
	// roles has the task's role last, after those that led to it.
	roles []*role
	// dir is that of the task's file, and files are the files that led to the task.
	dir   string
	files []string

	// vars and parameters are maps of templates, the weakest first. Facts beat the first and lose to the second.
	vars, parameters []value
	// items are the variables of the loops around the task.
	items []binding
	facts *fact
	// guards are the conditions of the blocks and includes around the task.
	guards []guard
}

type binding struct {
	name  string
	value value
}

type guard struct {
	conditions []value
	at         *frame
}

func extended[T any](list []T, items ...T) []T { return append(slices.Clip(list), items...) }

func (f frame) inRole(r *role) frame {
	if r != nil {
		f.roles = extended(f.roles, r)
	}
	return f
}

func (f frame) withVars(vars value) frame {
	if vars.Kind == template.Map {
		f.vars = extended(f.vars, vars)
	}
	return f
}

func (f frame) withParameters(parameters value) frame {
	if parameters.Kind == template.Map {
		f.parameters = extended(f.parameters, parameters)
	}
	return f
}

func (f frame) withItem(name string, v value) frame {
	f.items = extended(f.items, binding{name, v})
	return f
}

func (f frame) guardedBy(conditions []value) frame {
	if len(conditions) > 0 {
		at := f
		f.guards = extended(f.guards, guard{conditions, &at})
	}
	return f
}

func (f frame) role() *role {
	if len(f.roles) == 0 {
		return nil
	}
	return f.roles[len(f.roles)-1]
}

func (f frame) playbookDir() string {
	switch {
	case f.play != nil:
		return f.play.dir()
	case f.role() != nil:
		return projectOf(nil, f.role(), f.role().dir+"/")
	}
	return f.dir
}

// repositoryRoot stands for where the controller keeps the repository.
func repositoryRoot() text.Text { return text.Placeholder("repository_dir", source.Span{}) }

var (
	standInOfRoot     = repositoryRoot().String()
	standInOfPlaybook = text.Placeholder("playbook_dir", source.Span{}).String()
	standInOfRole     = text.Placeholder("role_path", source.Span{}).String()
)

// places returns where Ansible looks for a file of a kind, such as "templates". The variables that
// name directories of the controller are unknown, and are recognised here by their stand-ins.
func (f frame) places(kind, name string) []string {
	if rest, found := strings.CutPrefix(name, standInOfRoot); found {
		return []string{path.Join(".", rest)}
	}
	if rest, found := strings.CutPrefix(name, standInOfPlaybook); found {
		return []string{path.Join(f.playbookDir(), rest)}
	}
	rest, found := strings.CutPrefix(name, standInOfRole)
	if found && f.role() != nil {
		return []string{f.role().path(rest)}
	}
	if name == "" || path.IsAbs(name) {
		return nil
	}
	var dirs []string
	for _, r := range slices.Backward(f.roles) {
		dirs = append(dirs, r.path(kind), r.dir)
	}
	dirs = append(dirs, path.Join(f.dir, kind), f.dir, path.Join(f.playbookDir(), kind), f.playbookDir())
	if kind == "tasks" {
		dirs = slices.Insert(dirs, 0, f.dir)
	}
	if f.play == nil && f.role() == nil { // The playbook is probably above the file.
		dirs = append(dirs, path.Join(f.dir, "..", kind), path.Join(f.dir, ".."))
	}
	for i, dir := range dirs {
		dirs[i] = path.Join(dir, name)
	}
	return dirs
}

// find returns the path of a file or a directory of a kind, or "".
func (f frame) find(repo *plan.Repo, kind, name string) string {
	for _, place := range f.places(kind, name) {
		if exists(repo, place) || place != "." && len(repo.Below(place)) > 0 {
			return place
		}
	}
	return ""
}

// glob is find for a name whose last part may have stars. It returns the files in the first place that has any.
func (f frame) glob(repo *plan.Repo, kind, pattern string) []string {
	for _, place := range f.places(kind, pattern) {
		fixed, _, hasStar := strings.Cut(place, "*")
		if !hasStar && exists(repo, place) {
			return []string{place}
		}
		if !hasStar {
			continue
		}
		var found []string
		for _, name := range repo.Below(path.Dir(fixed + "*")) {
			if matches, _ := path.Match(place, name); matches {
				found = append(found, name)
			}
		}
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

// asPattern returns a name with a star for each unknown piece, other than a directory of the controller.
func asPattern(name text.Text) string {
	var pattern strings.Builder
	for _, piece := range name {
		isDir := strings.Contains(piece.Data, "role_path") || strings.Contains(piece.Data, "playbook_dir") ||
			strings.Contains(piece.Data, "repository_dir")
		if piece.Kind == text.Unknown && !isDir {
			piece.Data = "*"
		}
		pattern.WriteString(piece.Data)
	}
	return pattern.String()
}
