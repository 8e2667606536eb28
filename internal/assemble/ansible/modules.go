package ansible

import (
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/assemble/template"
	"ctrdlint/internal/assemble/template/jinja"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// step is one turn of a task that bears on containerd.
type step struct {
	*variables
	task *task
	// path is the node path that a module for files works on.
	path string
}

// module replays a step, and returns what the task registers, or Undefined if that is unknown.
type module func(step) value

// fileModule returns the module for a task that works on a node path, or nil.
func fileModule(t *task) module {
	switch t.module {
	case "template":
		return step.template
	case "copy":
		return step.copy
	case "file":
		return step.file
	case "lineinfile":
		return step.lineInFile
	case "replace":
		return step.replace
	case "blockinfile":
		return step.blockInFile
	case "stat":
		return step.stat
	case "slurp":
		return step.slurp
	case "debug", "fetch", "find", "wait_for", "tempfile", "unarchive", "archive", "mount", "acl", "git", "set_fact":
		return nil
	}
	if t.argument("dest", "path").Kind != template.Undefined {
		return step.notModelled
	}
	return nil
}

func isCommand(name string) bool {
	return slices.Contains([]string{"shell", "command", "raw", "script"}, name)
}

func isPackage(name string) bool {
	return slices.Contains([]string{"apt", "yum", "dnf", "package"}, name)
}

// runModule replays a task if it bears on containerd, and returns what it registers.
func (r *replay) runModule(t *task, f frame) value {
	result := template.NewUnknown(t.register, source.Span{})
	if fileModule(t) == nil && !isCommand(t.module) && !isPackage(t.module) {
		return result
	}
	// An unknown item stands for those of a list that is empty by default.
	var turns []frame
	most := unrelated
	r.e.Quietly(func() {
		turns = r.turns(t, f)
		probes := turns
		if t.loopKind != "" {
			probes = extended(turns, f.withItem(t.loopVariable(), template.NewUnknown("item", t.at)))
		}
		for _, probe := range probes {
			most = max(most, r.variablesAt(probe).bearing(t))
		}
	})
	if most == onConfig {
		if !r.isReached(f) {
			return result
		}
		turns = r.turns(t, f)
	}
	for _, turn := range turns {
		if most == unrelated {
			break
		}
		registered := r.runTurn(t, turn, most)
		if registered.Kind != template.Undefined && t.loopKind == "" {
			result = registered
		}
	}
	return result
}

func (r *replay) runTurn(t *task, f frame, judged bearing) (result value) {
	if t.loopKind != "" {
		r.e.Quietly(func() { judged = r.variablesAt(f).bearing(t) })
	}
	switch judged {
	case onConfig:
		v := r.variablesAt(f)
		if r.e.Prefer(func() bool { return v.holds(t.when) }) {
			for _, name := range f.files {
				r.node.Use(name)
			}
			if r.writer == nil {
				r.writer = &f
			}
			return v.run(t)
		}
	case beside:
		r.e.Quietly(func() {
			if v := r.variablesAt(f); r.passes(f) && v.holds(t.when) {
				result = v.run(t)
			}
		})
	}
	return result
}

func (v *variables) bearing(t *task) bearing {
	switch {
	case isCommand(t.module):
		return v.commandBearing(t)
	case isPackage(t.module):
		if strings.Contains(v.text(t.argument("name", "pkg")).String(), "containerd") {
			return beside
		}
		return unrelated
	case t.module == "slurp":
		return min(v.bearingOf(v.text(t.argument("src", "path")).String()), beside)
	}
	nodePath, _ := v.destination(t)
	switch {
	case nodePath == "":
		return unrelated
	case t.module == "file" || t.module == "stat":
		return min(v.bearingOf(nodePath), beside)
	case t.module == "get_url" && mentionsContainerd(v.text(t.argument("url")).String()):
		return max(v.bearingOf(nodePath), beside)
	case isTemporary(nodePath) && t.module == "copy" && v.holdsDefault(t):
		return onConfig
	}
	return v.bearingOf(nodePath)
}

// holdsDefault reports whether what a copy writes has some of containerd's default text.
func (v *variables) holdsDefault(t *task) bool {
	isDefault := func(piece text.Piece) bool { return piece.Kind == text.Builtin }
	return slices.ContainsFunc(v.text(t.argument("content")), isDefault)
}

func (v *variables) run(t *task) value {
	s := step{variables: v, task: t}
	switch {
	case isCommand(t.module):
		return s.command()
	case isPackage(t.module):
		return s.install()
	}
	nodePath, assumption := v.destination(t)
	if assumption != "" && !v.e.IsQuiet() {
		v.node.Assume(assumption)
	}
	s.path = nodePath
	return fileModule(t)(s)
}

// option returns an argument's text, and reports whether it is given.
func (s step) option(names ...string) (text.Text, bool) {
	written := s.task.argument(names...)
	if written.Kind == template.Undefined {
		return nil, false
	}
	expanded := s.expand(written)
	if expanded.Tag == omitTag || expanded.Kind == template.Null {
		return nil, false
	}
	return s.e.Print(expanded), true
}

func (s step) word(names ...string) string { return s.text(s.task.argument(names...)).String() }

func (s step) flag(name string, fallback bool) bool {
	written := s.task.argument(name)
	if written.Kind == template.Undefined {
		return fallback
	}
	return s.e.Test(jinja.ToBool(s.e, s.expand(written)), written.At)
}

// write installs a text, with the record of the replacements that filters have made in it.
func (s step) write(content text.Text) {
	if s.node.Exists(s.path) && !s.flag("force", true) {
		return
	}
	s.node.Write(s.path, content, s.task.at)
	for _, edit := range s.e.Edits {
		edit.Path = s.path
		s.node.Record(edit)
	}
	s.e.Edits = nil
}

// sourceFile returns the path of the file that src names, or "" after marking the destination unknown.
func (s step) sourceFile(kind string) string {
	written := s.task.argument("src")
	name := s.text(written)
	if found := s.frame.find(s.node.Repo, kind, name.String()); found != "" {
		return found
	}
	// A name of which nothing is known would match any file.
	files := s.candidates(kind, written)
	if len(files) > 0 && (asPattern(name) != "*" || s.expand(written).Host != nil) {
		return s.chooseFile(files, s.task.at)
	}
	why := "the task's source, `" + written.Text.String() + "`, is not found in the repository"
	s.node.WriteUnknown(s.path, s.task.at, why)
	return ""
}

func (s step) template() value {
	name := s.sourceFile("templates")
	if name == "" {
		return value{}
	}
	file := s.node.Use(name)
	if file == nil {
		s.node.WriteUnknown(s.path, s.task.at, "the template "+name+" cannot be read")
		return value{}
	}
	var syntax jinja.Syntax
	for key, written := range s.task.args.All() {
		option := key.Text.String()
		if strings.HasSuffix(option, "_blocks") {
			syntax.Set(option, jinja.ToBool(s.e, s.expand(written)))
		} else if strings.HasSuffix(option, "_string") {
			syntax.Set(option, written)
		}
	}
	rendered, err := s.renderIn(file, syntax)
	if err != nil {
		s.node.WriteUnknown(s.path, err.At, err.Why)
		return value{}
	}
	s.write(rendered)
	return value{}
}

func (s step) copy() value {
	if written := s.task.argument("content"); written.Kind != template.Undefined {
		content := s.expand(written)
		if content.Kind == template.List || content.Kind == template.Map {
			s.write(jinja.JSON(s.e, content))
		} else {
			s.write(s.e.Print(content))
		}
		return value{}
	}
	from := s.word("src")
	if _, isOnNode := s.node.File(from); s.flag("remote_src", false) || path.IsAbs(from) && isOnNode {
		if !path.IsAbs(from) {
			from = "/tmp/" + from
		}
		s.node.Copy(from, s.path, s.task.at)
		return value{}
	}
	name := s.sourceFile("files")
	if file := s.node.Use(name); file != nil {
		s.write(text.OfFile(file))
	} else if name != "" {
		s.node.Install(name, s.path, s.task.at)
	}
	return value{}
}

func (s step) file() value {
	switch s.word("state") {
	case "directory":
		s.node.MakeDir(s.path)
	case "absent":
		s.node.Remove(s.path, s.task.at)
	case "link", "hard":
		target := s.word("src")
		if !path.IsAbs(target) {
			target = path.Join(path.Dir(s.path), target)
		}
		s.node.Copy(target, s.path, s.task.at)
	}
	return value{}
}

// stat knows whether a file exists if a step has written or removed it.
func (s step) stat() value {
	file, found := s.node.File(s.path)
	if !found {
		return value{}
	}
	status := template.NewMap(s.task.at)
	status.Set("exists", template.NewBool(!file.Removed, s.task.at))
	return s.result(binding{"stat", status})
}

func (s step) slurp() value {
	from := s.word("src", "path")
	if _, found := s.node.File(from); !found {
		return value{}
	}
	file := s.node.Open(from, s.task.at)
	if file.Removed || file.Unknown != "" {
		return value{}
	}
	return s.result(binding{"content", template.NewText(file.Text.EncodeBase64())})
}

// result returns what a task that has run registers.
func (s step) result(fields ...binding) value {
	registered := template.NewMap(s.task.at)
	for _, name := range []string{"changed", "failed", "msg", "found"} {
		registered.Set(name, template.NewUnknown(s.task.register+"."+name, s.task.at))
	}
	for _, field := range fields {
		registered.Set(field.name, field.value)
	}
	return registered
}

func (s step) notModelled() value {
	why := "the module `" + s.task.module + "` is not modelled"
	if url, found := s.option("url"); found {
		why = "the file is downloaded"
		s.pinFrom("curl", "-O", url)
	}
	if s.bearingOf(s.path) != unrelated {
		s.node.WriteUnknown(s.path, s.task.at, why)
	}
	return value{}
}
