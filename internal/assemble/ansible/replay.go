package ansible

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/assemble/template"
	"ctrdlint/internal/assemble/template/jinja"
	"ctrdlint/internal/syntax/yamldoc"
	"ctrdlint/internal/text"
)

// replay is one run of a plan on a node.
type replay struct {
	node  *plan.Machine
	e     *template.Eval
	setup setup
	// overrides are the user's variables, the weakest first.
	overrides []value
	facts     *fact
	// ran has the roles that have run as a dependency, which Ansible does not repeat.
	ran      map[*role]bool
	notified map[string]bool
	// releases has what the repository says of each variable that has been given the release under test.
	releases map[string]value
	// writer is the frame of the first task that wrote a config.
	writer *frame
}

func newReplay(node *plan.Machine, s setup) *replay {
	r := &replay{
		node: node, e: jinja.New(node), setup: s,
		ran: map[*role]bool{}, notified: map[string]bool{}, releases: map[string]value{},
	}
	for _, file := range node.Vars {
		parsed := parseYAML(node.Repo, file)
		if parsed.err != nil {
			node.MarkNotChecked(file.Line(1), "the variables cannot be read: "+parsed.err.Error())
		}
		r.overrides = append(r.overrides, parsed.value)
	}
	return r
}

func (r *replay) skipInvalid(name string, err error) {
	if invalid, found := errors.AsType[*yamldoc.SyntaxError](err); found {
		r.node.MarkNotChecked(invalid.Span, "the file is not valid YAML: "+invalid.Message)
		return
	}
	r.node.MarkNotChecked(r.node.Repo.Read(name).Line(1), err.Error())
}

func (r *replay) runPlay(p *play) {
	f := frame{play: p, dir: p.dir(), files: []string{p.playbook}}
	r.runTasks(p.before, f)
	for _, entry := range p.roles {
		r.runEntry(entry, f)
	}
	r.runTasks(p.after, f)
	r.runHandlers(p.handlers, f)
}

// runEntry runs an entry of a play's roles or of a role's dependencies.
func (r *replay) runEntry(entry value, f frame) {
	listed, parameters := r.findRole(roleName(entry), f), parametersOf(entry)
	if !listed.bearsOnConfig(r.node.Repo) || r.ran[listed] && len(parameters.Items()) == 0 {
		return
	}
	r.ran[listed] = true
	for _, main := range listed.files(r.node.Repo, "tasks", "main") {
		f.facts = r.facts
		f = f.withParameters(parameters)
		roles := f.roles
		f = f.inRole(listed).guardedBy(listOf(entry.Get("when")))
		f.roles = roles
		r.runRole(listed, main, f)
	}
}

func (r *replay) findRole(name string, f frame) *role {
	dirs := []string{f.playbookDir(), r.setup.project}
	if f.role() != nil {
		dirs = append(dirs, path.Dir(f.role().dir))
	}
	return findRole(r.node.Repo, name, dirs...)
}

// runRole runs a role's dependencies and then one of its files. With no role it runs the file alone.
func (r *replay) runRole(owner *role, entry string, f frame) {
	if !r.e.Enter() {
		return
	}
	defer r.e.Leave()
	f = f.inRole(owner)
	if owner != nil {
		r.ran[owner] = true
		for _, dependency := range owner.dependencies(r.node.Repo) {
			r.runEntry(dependency, f)
		}
	}
	r.runFile(entry, f)
	if owner == nil {
		return
	}
	for _, name := range owner.files(r.node.Repo, "handlers", "main") {
		if bearsOnConfig(r.node.Repo, name) {
			f.dir, f.files = path.Dir(name), extended(f.files, entry, name)
			r.runHandlers(tasksOf(r.node.Repo, name), f)
		}
	}
}

// runHandlers runs those that a task has notified. On a new node every task reports a change.
func (r *replay) runHandlers(handlers []*task, f frame) {
	for _, handler := range handlers {
		if slices.ContainsFunc(handler.answersTo, func(name value) bool { return r.notified[name.Text.String()] }) {
			r.runTasks([]*task{handler}, f)
		}
	}
}

func (r *replay) runFile(name string, f frame) {
	repo := r.node.Repo
	if slices.Contains(f.files, name) {
		return
	}
	if err := parseYAML(repo, repo.Read(name)).err; err != nil && bearsOnConfig(repo, name) {
		r.skipInvalid(name, err)
	}
	f.dir, f.files = path.Dir(name), extended(f.files, name)
	r.runTasks(tasksOf(repo, name), f)
}

func (r *replay) runTasks(tasks []*task, outer frame) {
	for _, t := range tasks {
		r.e.At(t.at)
		if !r.e.Enter() {
			return
		}
		for _, name := range t.notifies {
			r.notified[name.Text.String()] = true
		}
		f := outer.withVars(t.vars)
		f.facts = r.facts
		switch {
		case t.module == "block":
			r.runTasks(t.children, f.guardedBy(t.when))
		case t.module == "set_fact" || t.module == "include_vars":
			r.postpone(t, f)
		case t.isTaskInclude():
			r.includeTasks(t, f.withParameters(t.vars))
		case t.isRoleInclude():
			r.includeRole(t, f.withParameters(t.vars))
		default:
			r.register(t.register, r.runModule(t, f))
		}
		r.e.Leave()
	}
}

// includeTasks follows an include if it stays in the role, where it may set facts, or bears on the config.
func (r *replay) includeTasks(t *task, f frame) {
	repo, written := r.node.Repo, t.argument("file", freeForm)
	bears := func(name string) bool { return bearsOnConfig(repo, name) || r.leadsToConfig(name, f) }
	var turns []frame
	if slices.ContainsFunc(t.mayInclude(repo, f.role(), f.files[len(f.files)-1]), bears) && t.loopKind != "" {
		turns = r.turns(t, f)
	} else {
		r.e.Quietly(func() { turns = r.turns(t, f) })
	}
	for _, turn := range turns {
		var files []string
		r.e.Quietly(func() { files = r.variablesAt(turn).candidates("tasks", written) })
		if slices.ContainsFunc(files, bears) {
			files = r.variablesAt(turn).candidates("tasks", written)
		}
		bearing := slices.DeleteFunc(slices.Clone(files), func(name string) bool { return !bears(name) })
		turn.facts = r.facts
		switch {
		case len(bearing) > 0:
			r.runFile(r.chooseFile(bearing, t.at), turn.guardedBy(t.when))
		case len(files) == 1 && roleOf(repo, files[0]) == f.role():
			r.runFile(files[0], turn.guardedBy(t.when))
		}
	}
}

// leadsToConfig reports whether a file includes one that bears on the config.
func (r *replay) leadsToConfig(name string, f frame) bool {
	type key string
	repo := r.node.Repo
	return roleOf(repo, name) == f.role() && plan.Memo(repo, key(name), func() bool {
		leads := false
		walk(tasksOf(repo, name), func(t *task) {
			for _, included := range t.mayInclude(repo, f.role(), name) {
				leads = leads || bearsOnConfig(repo, included)
			}
		})
		return leads
	})
}

func (r *replay) includeRole(t *task, f frame) {
	repo := r.node.Repo
	var turns []frame
	r.e.Quietly(func() { turns = r.turns(t, f) })
	for _, turn := range turns {
		var name, from string
		r.e.Quietly(func() {
			v := r.variablesAt(turn)
			name, from = v.text(t.argument("name", "role")).String(), v.text(t.argument("tasks_from")).String()
		})
		included := r.findRole(name, f)
		if !included.bearsOnConfig(repo) {
			continue
		}
		for _, entry := range included.files(repo, "tasks", cmp.Or(from, "main")) {
			turn.facts = r.facts
			r.runRole(included, entry, turn.guardedBy(t.when))
		}
	}
}

// isReached decides the conditions around a task. Where they are open, the main variant reaches it.
func (r *replay) isReached(f frame) bool { return r.e.Prefer(func() bool { return r.passes(f) }) }

func (r *replay) passes(f frame) bool {
	return !slices.ContainsFunc(f.guards, func(g guard) bool { return !r.variablesAt(*g.at).holds(g.conditions) })
}

// turns returns a frame for each turn of a task's loop, or the one frame if it has none.
func (r *replay) turns(t *task, f frame) []frame {
	if t.loopKind == "" {
		return []frame{f}
	}
	var frames []frame
	for _, turn := range r.e.Turns(r.variablesAt(f).loopItems(t), t.at) {
		inner := f.withItem(t.loopVariable(), turn.Value)
		if index := t.loopControl.Get("index_var").Text.String(); index != "" {
			inner = inner.withItem(index, template.NewInt(int64(turn.Index), t.at))
		}
		frames = append(frames, inner)
	}
	return frames
}

func (t *task) loopVariable() string {
	return cmp.Or(t.loopControl.Get("loop_var").Text.String(), "item")
}

func (v *variables) loopItems(t *task) value {
	written := v.expand(t.loop)
	var items []value
	switch {
	case t.loopKind == "with_first_found":
		items = []value{v.firstFound(written, t.at)}
	case written.IsOpaque() || t.loopKind == "loop" || t.loopKind == "with_list":
		return written
	case t.loopKind == "with_items" && written.Kind == template.Map:
		items = written.Keys()
	case t.loopKind == "with_items":
		for _, item := range asList(written) {
			items = append(items, asList(item)...)
			written = written.From(item)
		}
	case t.loopKind == "with_dict":
		for _, each := range asList(written) {
			for key, content := range each.All() {
				pair := template.NewMap(key.At)
				pair.Set("key", key)
				pair.Set("value", content)
				items = append(items, pair)
			}
		}
	case t.loopKind == "with_fileglob":
		for _, pattern := range asList(written) {
			for _, name := range v.frame.glob(v.node.Repo, "files", v.e.Print(pattern).String()) {
				absolute := text.Concat(repositoryRoot(), text.Derive("/"+name, pattern.At))
				items = append(items, template.NewText(absolute))
			}
		}
	default:
		return v.e.Unknown(t.loop.At)
	}
	return template.NewList(items, t.at).From(written)
}

func asList(v value) []value {
	if v.Kind == template.List {
		return v.Items()
	}
	return []value{v}
}

// text returns an argument as a string, which is empty if the argument is not given.
func (v *variables) text(written value) text.Text {
	if written.Kind == template.Undefined {
		return nil
	}
	expanded := v.expand(written)
	if expanded.Tag == omitTag {
		return nil
	}
	return v.e.Print(expanded)
}

// pinRelease reads the variables that name containerd's release, since no task may have.
func (r *replay) pinRelease(f frame) {
	repo := r.node.Repo
	files := slices.Clone(r.setup.files)
	for _, owner := range f.roles {
		files = slices.Concat(files, owner.files(repo, "defaults", "main"), owner.files(repo, "vars", "main"))
	}
	var names []string
	maps := slices.Concat(f.parameters, r.overrides)
	if f.play != nil {
		maps, files = append(maps, f.play.vars), append(files, r.variablesAt(f).varsFiles(f.play)...)
	}
	for _, variables := range maps {
		names = append(names, keysOf(variables)...)
	}
	for _, file := range files {
		names = append(names, namesIn(repo, file)...)
	}
	for _, name := range append(names, "containerd_version") {
		if mentionsContainerd(name) && (template.IsReleaseName(name) || template.IsReleaseName(name+".version")) {
			r.e.Quietly(func() { r.variablesAt(f).scope.Lookup(name) })
		}
	}
}

// finish says which release the plan installs and which file is its root config.
func (r *replay) finish(f frame) {
	if r.writer == nil {
		return
	}
	// A download whose version follows the release under test pins nothing.
	fromCommands := slices.DeleteFunc(r.node.Pins, func(pin plan.Pin) bool {
		return len(r.releases) > 0 && strings.TrimPrefix(pin.Release, "v") == r.node.Release().String()
	})
	r.node.Pins = nil
	if r.writer.role() != nil {
		f = *r.writer
	}
	f.facts = r.facts
	r.pinRelease(f)
	for _, pin := range fromCommands {
		r.node.Pin(pin)
	}
	if _, found := r.node.File(plan.DefaultConfig); found || r.node.Config != "" {
		return
	}
	for _, name := range r.node.Written() {
		isRoot := strings.HasSuffix(name, "/containerd/config.toml")
		if isRoot && !isTemporary(name) && !strings.Contains(name, "/rancher/") {
			r.node.Config = name
		}
	}
}
