package ansible

import (
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/assemble/template"
	"ctrdlint/internal/assemble/template/jinja"
	"ctrdlint/internal/syntax/yamldoc"
	"ctrdlint/merge/source"
)

type value = template.Value

// load returns a YAML file's value, which replays share. It is Undefined if the file is absent or invalid.
func load(repo *plan.Repo, file *source.File) value { return parseYAML(repo, file).value }

type parsedYAML struct {
	value value
	err   error
}

func parseYAML(repo *plan.Repo, file *source.File) parsedYAML {
	type key struct{ file *source.File }
	if file == nil {
		return parsedYAML{}
	}
	return plan.Memo(repo, key{file}, func() parsedYAML {
		document, err := documentOf(repo, file)
		if err != nil {
			return parsedYAML{err: err}
		}
		return parsedYAML{value: jinja.FromYAML(document)}
	})
}

func documentOf(repo *plan.Repo, file *source.File) (yamldoc.Node, error) {
	type key struct{ file *source.File }
	type parsed struct {
		document yamldoc.Node
		err      error
	}
	result := plan.Memo(repo, key{file}, func() parsed {
		document, err := yamldoc.One(file)
		return parsed{document, err}
	})
	return result.document, result.err
}

// variableIn returns one variable of a file that namesIn has read. The others, such as tables of
// checksums, are not turned into values.
func variableIn(repo *plan.Repo, file, name string) parsedYAML {
	type key struct{ file, name string }
	return plan.Memo(repo, key{file, name}, func() parsedYAML {
		if isInventory(repo, file) {
			return parsedYAML{value: inventoryVariables(repo, file).Get(name)}
		}
		member, found := membersOf(repo, file)[name]
		if !found {
			_, err := documentOf(repo, repo.Read(file))
			return parsedYAML{err: err}
		}
		return parsedYAML{value: jinja.FromYAML(member)}
	})
}

func membersOf(repo *plan.Repo, file string) map[string]yamldoc.Node {
	type key string
	return plan.Memo(repo, key(file), func() map[string]yamldoc.Node {
		document, _ := documentOf(repo, repo.Read(file))
		members := map[string]yamldoc.Node{}
		for _, member := range document.MembersInOrder() {
			members[member.Name()] = member
		}
		return members
	})
}

// role is a role's directory. A repository has one value for each, so they compare by address.
type role struct{ dir string }

func (r *role) path(parts ...string) string { return path.Join(r.dir, path.Join(parts...)) }

// roleAt returns the role in a directory, or nil if that is not laid out as one.
func roleAt(repo *plan.Repo, dir string) *role {
	type key string
	return plan.Memo(repo, key(dir), func() *role {
		r := &role{dir: dir}
		for _, kind := range []string{"tasks", "defaults", "vars", "meta"} {
			if len(r.files(repo, kind, "main")) > 0 {
				return r
			}
		}
		if slices.Contains(strings.Split(path.Dir(dir), "/"), "roles") && len(r.taskFiles(repo)) > 0 {
			return r
		}
		return nil
	})
}

// roleOf returns the role that a file is part of, or nil.
func roleOf(repo *plan.Repo, name string) *role {
	for dir := path.Dir(name); dir != "." && dir != "/"; dir = path.Dir(dir) {
		if !slices.Contains([]string{"tasks", "handlers", "templates", "files"}, path.Base(dir)) {
			continue
		}
		if found := roleAt(repo, path.Dir(dir)); found != nil {
			return found
		}
	}
	return nil
}

// files returns the files that a name such as "main" stands for in one of the role's directories.
func (r *role) files(repo *plan.Repo, kind, name string) []string {
	type key struct {
		role       *role
		kind, name string
	}
	return plan.Memo(repo, key{r, kind, name}, func() []string {
		return slices.Clip(filesNamed(repo, r.path(kind, name)))
	})
}

// filesNamed returns the YAML file with a name, whatever its suffix, or else those in the directory with that name.
func filesNamed(repo *plan.Repo, name string) []string {
	for _, suffix := range []string{".yml", ".yaml", ".json", ""} {
		if exists(repo, name+suffix) {
			return []string{name + suffix}
		}
	}
	return slices.DeleteFunc(slices.Clone(repo.Below(name)), func(below string) bool {
		return !isYAML(below) && path.Ext(below) != "" && path.Ext(below) != ".json"
	})
}

func exists(repo *plan.Repo, name string) bool {
	_, found := slices.BinarySearch(repo.Paths(), name)
	return found
}

func (r *role) taskFiles(repo *plan.Repo) []string {
	if r == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(repo.Below(r.path("tasks"))), func(name string) bool { return !isYAML(name) })
}

// bearsOnConfig reports whether some task of the role may write the config.
func (r *role) bearsOnConfig(repo *plan.Repo) bool {
	return r != nil && plan.Memo(repo, r, func() bool {
		return slices.ContainsFunc(r.taskFiles(repo), func(name string) bool { return bearsOnConfig(repo, name) })
	})
}

// writes is bearsOnConfig less the roles that only include others.
func (r *role) writes(repo *plan.Repo) bool {
	return slices.ContainsFunc(r.taskFiles(repo), func(name string) bool { return hasWriter(repo, name) })
}

// dependencies returns the entries of the role's meta file.
func (r *role) dependencies(repo *plan.Repo) []value {
	for _, name := range r.files(repo, "meta", "main") {
		return load(repo, repo.Read(name)).Get("dependencies").Items()
	}
	return nil
}

// projectOf returns the directory that holds the roles and the playbooks around a file.
func projectOf(repo *plan.Repo, owner *role, name string) string {
	if before, _, found := strings.Cut("/"+name, "/roles/"); found {
		return path.Join(".", before)
	}
	if owner != nil {
		return path.Dir(owner.dir)
	}
	for dir := path.Dir(name); dir != "." && dir != "/"; dir = path.Dir(dir) {
		if len(repo.Below(dir+"/roles")) > 0 || len(repo.Below(dir+"/group_vars")) > 0 {
			return dir
		}
	}
	return "."
}

// roleName returns the role that an entry of a play's roles, or of a role's dependencies, names.
func roleName(entry value) string {
	for _, name := range []value{entry.Get("role"), entry.Get("name"), entry} {
		if name.Kind == template.String {
			return name.Text.String()
		}
	}
	return ""
}

// findRole returns the role with a name, or nil if the repository does not hold it. It looks in some
// directories, and in the roles of each. A collection's role is known by the last part of its name.
func findRole(repo *plan.Repo, name string, dirs ...string) *role {
	for _, spelling := range []string{name, strings.TrimPrefix(path.Ext(name), ".")} {
		for _, dir := range dirs {
			for _, candidate := range []string{path.Join(dir, "roles", spelling), path.Join(dir, spelling)} {
				if found := roleAt(repo, candidate); found != nil && spelling != "" {
					return found
				}
			}
		}
	}
	return nil
}

// entryOf returns the file of a role's tasks from which includes lead to another.
func entryOf(repo *plan.Repo, owner *role, name string) string {
	if owner == nil {
		return name
	}
	mains := owner.files(repo, "tasks", "main")
	if strings.HasPrefix(name, owner.path("handlers")+"/") && len(mains) > 0 {
		return mains[0]
	}
	type key struct{ owner *role }
	includers := plan.Memo(repo, key{owner}, func() map[string]string {
		found := map[string]string{}
		for _, includer := range slices.Concat(owner.taskFiles(repo), mains) {
			walk(tasksOf(repo, includer), func(t *task) {
				for _, included := range t.mayInclude(repo, owner, includer) {
					if included != includer && !slices.Contains(mains, included) {
						found[included] = includer
					}
				}
			})
		}
		return found
	})
	for range len(includers) {
		if includers[name] == "" {
			break
		}
		name = includers[name]
	}
	return name
}

// sourcesOf returns the templates and files that a file's tasks may install as containerd's config.
func sourcesOf(repo *plan.Repo, owner *role, name string) []string {
	type key string
	return plan.Memo(repo, key(name), func() []string {
		tasks := tasksOf(repo, name)
		for _, p := range playsOf(repo, name) {
			tasks = slices.Concat(tasks, p.before, p.after)
		}
		var sources []string
		walk(tasks, func(t *task) {
			if t.module != "template" {
				return
			}
			written := t.args.Get("src").Text.String()
			f := frame{dir: path.Dir(name)}.inRole(owner)
			for _, spelled := range append(literalsIn(repo, owner, t, written), written) {
				if found := f.find(repo, "templates", spelled); found != "" && repo.Read(found) != nil {
					sources = append(sources, found)
				}
			}
		})
		return slices.Clip(sources)
	})
}

// literalsIn returns the strings that a templated file name may stand for: those in its quotes, in
// the task's loop, and in the role's defaults of the variables that it names.
func literalsIn(repo *plan.Repo, owner *role, t *task, written string) []string {
	if !jinja.HasMarkers(written) {
		return nil
	}
	words := strings.FieldsFunc(written, func(r rune) bool { return strings.ContainsRune(`'"{}()| `, r) })
	literals := slices.Clone(words)
	for _, item := range t.loop.Items() {
		for _, field := range append(item.Items(), item) {
			literals = append(literals, field.Text.String())
		}
	}
	if owner != nil {
		for _, name := range owner.files(repo, "defaults", "main") {
			for _, word := range words {
				literals = append(literals, load(repo, repo.Read(name)).Get(word).Text.String())
			}
		}
	}
	return literals
}
