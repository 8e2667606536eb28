package dockerfile

import (
	"cmp"
	"maps"
	"path"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/assemble/shell"
	"ctrdlint/internal/assemble/template"
	"ctrdlint/internal/syntax/yamldoc"
	"ctrdlint/internal/text"
	"ctrdlint/merge/release"
	"ctrdlint/merge/source"
)

// builder is one replay of a Dockerfile.
type builder struct {
	*dockerfile
	// target is the node of the stage that is asked for.
	target *plan.Machine
	// defaults are the values of the global arguments, and given those that the user has set.
	defaults, given map[string]text.Text
	// others are the stages that have been replayed for a COPY --from.
	others map[int]*plan.Machine
}

func newBuilder(parsed *dockerfile, target *plan.Machine) *builder {
	b := &builder{dockerfile: parsed, target: target, given: shell.Given(target), others: map[int]*plan.Machine{}}
	globals := b.newImage(target, 0)
	for _, step := range parsed.globals {
		globals.arg(step)
	}
	b.defaults = globals.vars
	return b
}

// image is a stage as far as it has been replayed.
type image struct {
	*builder
	node  *plan.Machine
	index int
	// dir is the working directory.
	dir string
	// argDefaults are the values of the stage's arguments that the user has not set.
	argDefaults []text.Text
	// env is what a later stage inherits. vars has the stage's arguments too.
	env, vars map[string]text.Text
	// isForeignShell says that SHELL has named a program such as PowerShell.
	isForeignShell bool
	// isBash says that SHELL has named bash in place of /bin/sh.
	isBash bool
}

func (b *builder) newImage(node *plan.Machine, index int) *image {
	return &image{
		builder: b, node: node, index: index, dir: "/", env: map[string]text.Text{}, vars: map[string]text.Text{},
	}
}

// build replays a stage, and those that it starts from, on a node.
func (b *builder) build(node *plan.Machine, index int) *image {
	built, steps := b.newImage(node, index), b.stages[index].instructions
	base := expander{vars: b.defaults, escape: b.escape}.expand(b.stages[index].base).String()
	if parent := b.find(base, index); parent >= 0 {
		built = b.build(node, parent)
		built.index = index
	} else if len(steps) > 0 && built.squashed(steps[0]) >= 0 {
		b.build(node, built.squashed(steps[0]))
		steps = steps[1:]
	} else {
		node.StartFrom(base)
	}
	for _, step := range steps {
		built.apply(step)
	}
	return built
}

// other returns the node of a stage that is only copied from.
func (b *builder) other(index int) *plan.Machine {
	if b.others[index] == nil {
		plan := plan.Plan{Run: func(node *plan.Machine) { b.build(node, index) }}
		b.others[index] = b.target.Beside(plan, b.target.Choices)
		for _, pin := range b.others[index].Pins {
			b.target.Pin(pin)
		}
	}
	return b.others[index]
}

func (i *image) apply(step instruction) {
	switch step.name {
	case "ARG":
		i.arg(step)
	case "ENV":
		i.setEnv(step)
	case "WORKDIR":
		i.dir = i.absolute(i.expand(step.rest).String())
		i.node.MakeDir(i.dir)
	case "SHELL":
		program := strings.ToLower(step.rest.String())
		i.isForeignShell = strings.Contains(program, "powershell") || strings.Contains(program, "pwsh") ||
			!strings.Contains(program, "sh")
		i.isBash = strings.Contains(program, "bash")
	case "COPY", "ADD":
		i.copy(step)
	case "RUN":
		i.run(step)
	}
}

func (i *image) expand(word text.Text) text.Text {
	return expander{vars: i.vars, escape: i.escape}.expand(word)
}

func (i *image) absolute(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(i.dir, name)
}

// assignment splits NAME=VALUE. It reports false for a word without a value.
func (i *image) assignment(word source.Span) (string, text.Text, bool) {
	name, _, hasValue := strings.Cut(word.Text(), "=")
	word.Start = min(word.Start+len(name)+len("="), word.End)
	return name, i.expand(text.Of(word)), hasValue
}

func (i *image) arg(step instruction) {
	for _, word := range splitWords(step.rest, i.escape) {
		name, value, isSet := i.assignment(word)
		if !isSet {
			value, isSet = i.defaults[name]
		}
		if given, isGiven := i.given[name]; isGiven {
			value, isSet = given, true
		} else {
			i.argDefaults = append(i.argDefaults, value)
		}
		if _, isEnv := i.env[name]; isSet && !isEnv {
			i.set(name, value)
		}
	}
}

func (i *image) setEnv(step instruction) {
	words, values := splitWords(step.rest, i.escape), map[string]text.Text{}
	for _, word := range words {
		name, value, hasValue := i.assignment(word)
		if !hasValue && len(words) > 1 { // The old form, whose value is the rest of the line.
			values[name] = i.expand(step.rest.Slice(words[1].Start, step.rest.Len()))
			break
		}
		values[name] = value
	}
	maps.Copy(i.env, values)
	for _, word := range words {
		name, _, _ := strings.Cut(word.Text(), "=")
		if value, isSet := values[name]; isSet {
			i.set(name, value)
		}
	}
}

func (i *image) set(name string, value text.Text) {
	i.vars[name] = value
	version, _, _ := strings.Cut(strings.TrimPrefix(value.String(), "v"), "@") // A commit may follow.
	_, err := release.Parse(version)
	if template.IsReleaseName(name) && err == nil && strings.Contains(version, ".") {
		i.node.Pin(plan.Pin{Release: version, Span: value.Origin()})
	}
}

func (i *image) run(step instruction) {
	if i.isForeignShell {
		if strings.Contains(step.rest.String(), "config.toml") {
			i.node.MarkNotChecked(step.at, "the command is not for a POSIX shell")
		}
		return
	}
	for _, flag := range step.flags {
		i.mount(i.expand(flag).String(), step)
	}
	started := shell.New(i.node, shell.Options{Dir: i.dir, Vars: i.vars, Defaults: i.argDefaults, IsSh: !i.isBash})
	if words := execForm(step.rest); words != nil {
		started.Exec(words)
	} else {
		started.RunProgram(scriptOf(step), nil)
	}
}

// mount copies in what RUN --mount=type=bind shows. The files stay, which only a later step could notice.
func (i *image) mount(flag string, step instruction) {
	target := option(flag, "target", "dst", "destination")
	if strings.HasPrefix(flag, "--mount=") && cmp.Or(option(flag, "type"), "bind") == "bind" && target != "" {
		from := i.originOf(option(flag, "from"), step.at)
		from.copy(cmp.Or(option(flag, "source", "src"), "."), i.absolute(target))
	}
}

// execForm returns the words of a JSON list, or nil for any other text.
func execForm(rest text.Text) []text.Text {
	if !strings.HasPrefix(strings.ReplaceAll(rest.String(), " ", ""), `["`) {
		return nil
	}
	list, err := yamldoc.One(rest.File(""))
	if err != nil {
		return nil
	}
	var words []text.Text
	for _, item := range list.Items() {
		words = append(words, item.Content())
	}
	return words
}

// scriptOf returns what the shell gets. A heredoc on its own is the script itself.
func scriptOf(step instruction) text.Text {
	if len(step.heredocs) == 1 && strings.ReplaceAll(step.rest.String(), " ", "") == step.heredocs[0].marker {
		return step.heredocs[0].body
	}
	script := text.Concat(step.rest, text.Derive("\n", step.at))
	for _, doc := range step.heredocs {
		script = append(append(script, doc.body...), text.Derive(doc.delimiter+"\n", step.at)...)
	}
	return script
}
