package ansible

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"ctrdlint/internal/assemble/inventory"
	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/assemble/template"
	"ctrdlint/internal/assemble/template/jinja"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

type value = template.Value

// load returns a YAML file's value, which replays share. It is Undefined if the file is absent or invalid.
func load(repo *plan.Repo, file *source.File) value {
	loaded, _ := inventory.Load(repo, file)
	return loaded
}

// task is a task or a block as it is written. Replays share it.
type task struct {
	// at is the line that names the module.
	at source.Span
	// module has no collection before it, and is "block" for a block.
	module string
	// args is a map. Free-form text is under freeForm.
	args     value
	children []*task

	when     []value
	vars     value
	register string
	// notifies are the handlers that the task wakes, and answersTo the names by which a handler is woken.
	notifies, answersTo []value
	// loopKind is "loop" or a word such as "with_items", and empty if there is no loop.
	loopKind          string
	loop, loopControl value
	environment       value
	isDelegated       bool
	noLog             bool
	// words has the strings of the task's arguments, loop, variables and environment, in lower case.
	words string
	// isNearby says that the words suggest a step that a check takes note of, even if it writes no config.
	isNearby bool
}

const freeForm = "free-form"

func isKeyword(word string) bool {
	const keywords = " name when vars register loop loop_control args tags notify listen become become_user " +
		"become_method become_flags become_exe changed_when failed_when ignore_errors ignore_unreachable " +
		"check_mode diff no_log delegate_to delegate_facts run_once environment until retries delay async poll " +
		"throttle timeout any_errors_fatal collections connection debugger module_defaults port remote_user " +
		"rescue always sudo sudo_user static "
	return strings.Contains(keywords, " "+word+" ") || strings.HasPrefix(word, "with_")
}

// goAction matches what only a Go template has. KubeKey lays its roles out as Ansible does.
var goAction = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\{\{-? *(\.|(if|range|with) +[.$])\w`)
})

// isGoTemplated reports whether a file's conditions are Go templates. Ansible's own files have Go's
// markers only as quoted text, for other programs.
func isGoTemplated(file *source.File) bool {
	has := func(word string) bool { return bytes.Contains(file.Data, []byte(word)) }
	return !slices.ContainsFunc([]string{"{% raw", "!unsafe", "ansible", "{{ '"}, has) && goAction().Match(file.Data)
}

// tasksOf returns the tasks of a file, and none if it holds something else.
func tasksOf(repo *plan.Repo, name string) []*task {
	type key struct{}
	file := repo.Read(name)
	if file == nil {
		return nil
	}
	return plan.Parsed(repo, file, key{}, func() []*task {
		if !isList(file) || isGoTemplated(file) || isPlaybook(repo, name) {
			return nil
		}
		return parseTasks(load(repo, file))
	})
}

func parseTasks(list value) []*task {
	var tasks []*task
	for _, written := range listOf(list) {
		if t := parseTask(written); t != nil {
			tasks = append(tasks, t)
		}
	}
	return tasks
}

// parseTask returns nil for what is not a task, and for a task that changes nothing in an ordinary run.
func parseTask(written value) *task {
	t := &task{
		when: listOf(written.Get("when")), vars: variablesOf(written.Get("vars")),
		register: written.Get("register").Text.String(), loopControl: written.Get("loop_control"),
		isDelegated: written.Get("delegate_to").Kind == template.String,
		notifies:    listOf(written.Get("notify")), environment: written.Get("environment"), noLog: written.Get("no_log").Bool,
		answersTo: extended(listOf(written.Get("listen")), written.Get("name")),
	}
	for key, v := range written.All() {
		word := key.Text.String()
		switch {
		case word == "loop" || strings.HasPrefix(word, "with_"):
			t.loopKind, t.loop = word, v
		case word == "block":
			t.at, t.module, t.children = key.At, word, append(parseTasks(v), parseTasks(written.Get("always"))...)
		case !isKeyword(word) && t.module == "":
			if word == "action" { // The module's name is then the first word of the value.
				word, _, _ = strings.Cut(v.Text.String(), " ")
				v.Text = v.Text.Slice(len(word), v.Text.Len())
			}
			t.at, t.module = key.At.File.Line(key.At.Line()), word[strings.LastIndexByte(word, '.')+1:]
			t.at.Start = key.At.Start
			t.args = parseArguments(t.module, v, written.Get("args"))
		}
	}
	isNever := func(tag value) bool { return tag.Text.String() == "never" }
	if t.module == "" || slices.ContainsFunc(listOf(written.Get("tags")), isNever) {
		return nil
	}
	if written.Get("check_mode").Bool {
		t.module, t.children = "debug", nil
	}
	if t.module == "include" { // Its other arguments are variables.
		t.vars = variablesOf(template.NewList([]value{t.vars, t.args}, t.at))
	}
	t.words = strings.ToLower(wordsOf(t.args, t.loop, t.vars, t.environment))
	t.isNearby = isNearby(t)
	return t
}

func wordsOf(values ...value) string {
	var words strings.Builder
	for _, v := range values {
		words.WriteString(v.Text.String() + " " + wordsOf(v.Items()...))
	}
	return words.String()
}

func walk(tasks []*task, visit func(*task)) {
	for _, t := range tasks {
		visit(t)
		walk(t.children, visit)
	}
}

func (t *task) isTaskInclude() bool {
	return t.module == "include_tasks" || t.module == "import_tasks" || t.module == "include"
}

func (t *task) isRoleInclude() bool { return t.module == "include_role" || t.module == "import_role" }

// argument returns the first that is written of an argument's names, or Undefined.
func (t *task) argument(names ...string) value {
	for _, name := range names {
		if written := t.args.Get(name); written.Kind != template.Undefined && written.Kind != template.Null {
			return written
		}
	}
	return value{}
}

var markers = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\{.*?\}\}|\{%.*%\}`) })

// mayInclude returns the files that an include may name, whatever the values of its variables.
func (t *task) mayInclude(repo *plan.Repo, f frame) []string {
	if !t.isTaskInclude() {
		return nil
	}
	pattern := markers().ReplaceAllString(withoutPlaybookDir(t.argument("file", freeForm).Text.String()), "*")
	if strings.HasPrefix(pattern, "*/") { // The variable is a directory, such as role_path.
		if found := f.glob(repo, "tasks", pattern[len("*/"):]); len(found) > 0 {
			return found
		}
		pattern = path.Base(pattern)
	}
	return f.glob(repo, "tasks", pattern)
}

// parseArguments returns a task's arguments as a map, whether they are written as one or as words like k=v.
func parseArguments(module string, written, extra value) value {
	args := template.NewMap(written.At)
	for _, part := range []value{extra, written} {
		for name, v := range part.All() {
			args.Put(name, v)
		}
	}
	if written.Kind != template.String {
		return args
	}
	file := written.Text.File("arguments")
	var rest text.Text
	done := 0
	for _, word := range splitWords(file) {
		name, _, found := strings.Cut(word.Text(), "=")
		isOption := slices.Contains([]string{"creates", "removes", "chdir", "executable", "warn", "stdin"}, name)
		if !found || isCommand(module) && !isOption || name == "" || strings.ContainsAny(name, `{'" `) {
			continue
		}
		rest, done = append(rest, written.Text.Slice(done, word.Start)...), word.End
		word.Start += len(name + "=")
		argument := template.NewText(unquoted(jinja.UnescapeArgument(word)))
		argument.At = word.Origin()
		args.Set(name, argument)
	}
	rest = append(rest, written.Text.Slice(done, len(file.Data))...)
	if !isCommand(module) {
		rest = inventory.Trimmed(rest)
	}
	if len(rest) > 0 {
		args.Set(freeForm, template.NewText(rest))
	}
	return args
}

// splitWords splits at white space that is outside quotes and Jinja's markers.
func splitWords(file *source.File) []source.Span {
	var words []source.Span
	data := string(file.Data) + " "
	var quote byte
	start, depth := 0, 0
	for i := range len(data) {
		c, isEscaped := data[i], i > 0 && data[i-1] == '\\'
		switch {
		case c == quote && !isEscaped:
			quote = 0
		case quote == 0 && (c == '"' || c == '\'') && !isEscaped:
			quote = c
		case strings.HasPrefix(data[i:], "{{"), strings.HasPrefix(data[i:], "{%"):
			depth++
		case strings.HasPrefix(data[i:], "}}"), strings.HasPrefix(data[i:], "%}"):
			depth = max(depth-1, 0)
		case (c == ' ' || c == '\n') && quote == 0 && depth == 0:
			if start < i {
				words = append(words, source.Span{File: file, Start: start, End: i})
			}
			start = i + 1
		}
	}
	return words
}

func unquoted(t text.Text) text.Text {
	s := t.String()
	if len(s) > 1 && s[0] == s[len(s)-1] && (s[0] == '"' || s[0] == '\'') && s[len(s)-2] != '\\' {
		return t.Slice(1, len(s)-1)
	}
	return t
}
