package ansible

import (
	"bytes"
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/assemble/template"
	"ctrdlint/internal/assemble/template/jinja"
	"ctrdlint/internal/recognize"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// variables are those of one task. Each is looked for, and rendered, when it is first read.
type variables struct {
	*replay
	frame frame
	scope *template.Scope
}

func (r *replay) variablesAt(f frame) *variables {
	v := &variables{replay: r, frame: f}
	v.scope = &template.Scope{Resolve: v.resolve}
	return v
}

func (v *variables) resolve(name string) (value, bool) {
	if template.IsReleaseName(name) {
		return v.release(name), true
	}
	found, isDefined := v.lookup(name)
	if version := found.Get("version"); version.Kind != template.Undefined && template.IsReleaseName(name+".version") {
		found.Set("version", v.e.Release(version))
	}
	return found, isDefined
}

// release returns the release under test, after pinning the one that the variable names.
func (v *variables) release(name string) value {
	written := v.releases[name]
	if written.IsOpaque() {
		v.e.Quietly(func() {
			quiet := v.variablesAt(v.frame)
			quiet.scope.Set(name, template.NewUnknown(name, source.Span{}))
			written, _ = quiet.lookup(name)
		})
		v.releases[name] = written
	}
	return v.e.Release(written)
}

// lookup follows Ansible's order of precedence, from the strongest.
func (v *variables) lookup(name string) (value, bool) {
	f := v.frame
	for _, item := range slices.Backward(f.items) {
		if item.name == name {
			return item.value, true
		}
	}
	if written, found := lastOf(v.overrides, name); found {
		return v.expand(written), true
	}
	if passed, found := v.fromPacker(name); found {
		return v.e.Default(name, passed), true
	}
	if written, found := lastOf(f.parameters, name); found {
		return v.expand(written), true
	}
	if known, found := v.fromFacts(f.facts, name); found {
		return known, true
	}
	if written, found := lastOf(f.vars, name); found {
		return v.expand(written), true
	}
	if known, found := v.fromProject(name); found {
		return known, true
	}
	if known, found := v.builtin(name); found {
		return known, true
	}
	return v.fromElsewhere(name)
}

func lastOf(maps []value, name string) (value, bool) {
	for _, variables := range slices.Backward(maps) {
		if written := variables.Get(name); written.Kind != template.Undefined {
			return written, true
		}
	}
	return value{}, false
}

// fromProject looks in the files of the roles in force, of the play and of the host's groups.
func (v *variables) fromProject(name string) (value, bool) {
	roleFiles := func(kind string) []string {
		var files []string
		for _, r := range v.frame.roles {
			files = append(files, r.files(v.node.Repo, kind, "main")...)
		}
		return files
	}
	if known, found := v.fromFiles(roleFiles("vars"), name); found {
		return known, true
	}
	if p := v.frame.play; p != nil {
		if known, found := v.fromFiles(v.varsFiles(p), name); found {
			return known, true
		}
		if written, found := lastOf([]value{p.vars}, name); found {
			return v.expand(written), true
		}
	}
	if known, found := v.fromFiles(v.setup.files, name); found {
		return known, true
	}
	return v.fromFiles(roleFiles("defaults"), name)
}

// varsFiles returns those of a play's vars_files whose names need no variables of the host.
func (v *variables) varsFiles(p *play) []string {
	type key struct{ play *play }
	repo := v.node.Repo
	return plan.Memo(repo, key{p}, func() []string {
		var files []string
		for _, written := range p.varsFiles {
			name := strings.TrimPrefix(written.Text.String(), "{{ playbook_dir }}/")
			if found := (frame{play: p, dir: p.dir()}).find(repo, "vars", name); found != "" {
				files = append(files, found)
			}
		}
		return files
	})
}

// fromFiles returns the last definition in some files. One that a user is meant to override may fork.
func (v *variables) fromFiles(files []string, name string) (value, bool) {
	for _, file := range slices.Backward(files) {
		if !slices.Contains(namesIn(v.node.Repo, file), name) {
			continue
		}
		v.node.Use(file)
		parsed := variableIn(v.node.Repo, file, name)
		if parsed.err != nil {
			v.skipInvalid(file, parsed.err)
			return template.NewUnknown(name, source.Span{}), true
		}
		written := parsed.value
		mayBeTable := len(written.Items()) > 0 && !template.IsReleaseName(name+".version")
		switch {
		case written.Kind == template.Undefined:
		case mayBeTable && v.table(file, name, written).IsFrozen():
			return v.table(file, name, written), true
		case strings.Contains("/"+file, "/defaults/") || isSample(strings.TrimPrefix(file, v.setup.project)):
			return v.e.Default(name, v.expand(written)), true
		default:
			return v.expand(written), true
		}
	}
	return value{}, false
}

// table returns a variable frozen if it is large and holds no template, and otherwise Undefined.
func (v *variables) table(file, name string, written value) value {
	const large = 100
	type key struct{ file, name string }
	return plan.Memo(v.node.Repo, key{file, name}, func() value {
		size, isPlain := 0, true
		var measure func(value)
		measure = func(each value) {
			// A list or a boolean suggests options, on which a condition should fork.
			isOption := each.Kind == template.List || each.Kind == template.Bool
			size, isPlain = size+1, isPlain && !isOption && !jinja.HasMarkers(each.Text.String())
			for _, item := range each.Items() {
				measure(item)
			}
		}
		measure(written)
		if size < large || !isPlain {
			return value{}
		}
		return written.Frozen()
	})
}

// fromElsewhere looks in the project's other roles and groups, which a playbook may bring in.
// If several that are as likely disagree, the value is unknown.
func (v *variables) fromElsewhere(name string) (value, bool) {
	repo := v.node.Repo
	files := slices.Clone(definersOf(repo, v.setup.project)[name])
	if len(files) == 0 {
		return value{}, false
	}
	slices.SortStableFunc(files, func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
	first := variableIn(repo, files[0], name).value
	for _, other := range files[1:] {
		if rank(other) == rank(files[0]) && !v.e.Equal(first, variableIn(repo, other, name).value, first.At).Bool {
			return template.NewUnknown(name, source.Span{}), true
		}
	}
	if rank(files[0]) == rankOfGroup { // The host may be in none of the groups, and a setup covers those that matter.
		if mentionsContainerd(name) {
			return value{}, false
		}
		return template.NewUnknown(name, source.Span{}), true
	}
	return v.fromFiles(files[:1], name)
}

// fromPacker returns a variable that Packer passes on the command line, where every value is a string.
func (v *variables) fromPacker(name string) (value, bool) {
	repo := v.node.Repo
	type key struct{ project, name string }
	files := plan.Memo(repo, key{v.setup.project, name}, func() []string {
		return slices.DeleteFunc(slices.Clone(packerFiles(repo, v.setup.project)), func(file string) bool {
			return repo.Read(file) == nil || !recognize.HoldsAny(repo.Read(file).Data, `"`+name+`"`)
		})
	})
	for _, file := range slices.Backward(files) {
		content := repo.Read(file)
		written, found := lastOf([]value{load(repo, content).Get("variables"), load(repo, content)}, name)
		switch {
		case !found:
		case written.Kind == template.Null:
			return template.NewString("", written.At), true
		case written.Kind != template.String || jinja.HasMarkers(written.Text.String()):
			return template.NewUnknown(name, written.At), true
		default:
			v.node.Use(file)
			return written, true
		}
	}
	return value{}, false
}

// builtin returns what Ansible itself defines.
func (v *variables) builtin(name string) (value, bool) {
	const ofTheRun = " inventory_hostname inventory_hostname_short inventory_dir inventory_file groups group_names " +
		"hostvars play_hosts playbook_dir role_path role_name vars template_path template_host template_run_date "
	switch {
	case name == "ansible_managed":
		return template.NewString("Ansible managed", source.Span{}), true
	case name == "ansible_check_mode":
		return template.NewBool(false, source.Span{}), true
	case name == "omit":
		return value{Kind: template.Unknown, Name: name, Tag: omitTag}, true
	case name == "lookup":
		return template.NewFunc(v.lookupPlugin), true
	case strings.HasPrefix(name, "ansible_") && name != "ansible_facts": // Both spellings of a fact are one unknown.
		return template.NewUnknown("ansible_facts."+strings.TrimPrefix(name, "ansible_"), source.Span{}), true
	}
	return template.NewUnknown(name, source.Span{}), name == "ansible_facts" || strings.Contains(ofTheRun, " "+name+" ")
}

const omitTag = "omit"

// lookupPlugin is lookup(), for the plugins that read the repository.
func (v *variables) lookupPlugin(e *template.Eval, args template.Args) value {
	unknown := template.NewUnknown("", args.At)
	if len(args.List) != 2 || args.Named.Kind == template.Map {
		return unknown
	}
	name := e.Print(args.List[1]).String()
	switch strings.TrimPrefix(args.List[0].Text.String(), "ansible.builtin.") {
	case "file":
		if file := v.node.Use(v.frame.find(v.node.Repo, "files", name)); file != nil {
			content := text.OfFile(file)
			return template.NewText(content.Slice(0, len(bytes.TrimRight(file.Data, " \t\r\n"))))
		}
	case "template":
		if file := v.node.Use(v.frame.find(v.node.Repo, "templates", name)); file != nil {
			rendered, err := v.renderIn(file, jinja.Syntax{})
			if err == nil {
				return template.NewText(rendered)
			}
		}
	case "vars":
		return e.Value(template.Var{Name: name, At: args.At}, v.scope)
	case "first_found":
		return v.firstFound(args.List[1], args.At)
	}
	return unknown
}

// expand returns a copy of a value in which every string has been rendered.
func (v *variables) expand(written value) value {
	if written.Tag == "!unsafe" || !v.e.Enter() {
		return written.Clone()
	}
	defer v.e.Leave()
	if written.Kind != template.String {
		return written.Transform(func(_, item value) value { return v.expand(item) })
	}
	if !jinja.HasMarkers(written.Text.String()) {
		return written
	}
	type key struct{ first *text.Piece }
	parsed := plan.Memo(v.node.Repo, key{&written.Text[0]}, func() *jinja.Template {
		parsed, _ := jinja.ParseWith(written.Text.File("value"), jinja.Syntax{Inline: true})
		return parsed
	})
	if parsed == nil {
		return v.e.Unknown(written.At)
	}
	v.e.At(written.At)
	expanded := parsed.Value(v.e, v.scope)
	expanded.At = cmp.Or(expanded.At, written.At)
	return expanded
}

// holds decides conditions, all of which must be true.
func (v *variables) holds(conditions []value) bool {
	for _, written := range conditions {
		decided := written
		if written.Kind == template.String && len(written.Text) > 0 {
			decided = v.condition(written)
		}
		if !v.e.Test(decided, written.At) {
			return false
		}
	}
	return true
}

func (v *variables) condition(written value) value {
	if jinja.HasMarkers(written.Text.String()) {
		expanded := v.expand(written)
		if _, isKnown := expanded.Str(); !isKnown {
			return expanded
		}
		expr, err := jinja.ParseExpression(expanded.Text.File("condition"))
		if err != nil {
			return v.e.Unknown(written.At)
		}
		return v.e.Value(expr, v.scope)
	}
	type key struct{ first *text.Piece }
	expr := plan.Memo(v.node.Repo, key{&written.Text[0]}, func() template.Expr {
		expr, _ := jinja.ParseExpression(written.Text.File("condition"))
		return expr
	})
	if expr == nil {
		return v.e.Unknown(written.At)
	}
	return v.e.Value(expr, v.scope)
}

type parsedTemplate struct {
	template *jinja.Template
	err      *jinja.Error
}

func parseTemplate(repo *plan.Repo, file *source.File, syntax jinja.Syntax) parsedTemplate {
	type key struct {
		file   *source.File
		syntax jinja.Syntax
	}
	return plan.Memo(repo, key{file, syntax}, func() parsedTemplate {
		parsed, err := jinja.ParseWith(file, syntax)
		invalid, _ := errors.AsType[*jinja.Error](err)
		return parsedTemplate{parsed, invalid}
	})
}

// renderIn returns the text of a template file.
func (v *variables) renderIn(file *source.File, syntax jinja.Syntax) (text.Text, *jinja.Error) {
	repo := v.node.Repo
	parsed := parseTemplate(repo, file, syntax)
	if parsed.err != nil {
		return nil, parsed.err
	}
	scope := v.scope.Child()
	jinja.SetLoader(scope, func(name string) *jinja.Template {
		beside := path.Join(path.Dir(repo.PathOf(file)), name)
		included := v.node.Use(cmp.Or(v.frame.find(repo, "templates", name), beside))
		if included == nil {
			return nil
		}
		return parseTemplate(repo, included, syntax).template
	})
	return parsed.template.Render(v.e, scope), nil
}
