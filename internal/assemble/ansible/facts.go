package ansible

import (
	"slices"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/assemble/template"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// fact is a variable that a task has defined, in a list that leads back to the first.
type fact struct {
	previous *fact
	binding
	// task, if set, is a set_fact or an include_vars, which is replayed in its frame when one of its names is read.
	task *task
	at   frame
	// answers has what the task gave for each name, and for each again while nothing could fork.
	answers map[factKey]factAnswer
}

type factKey struct {
	name    string
	isQuiet bool
}

type factAnswer struct {
	value value
	found bool
	// file defines the variable, which is rendered where it is read.
	file string
}

func (r *replay) register(name string, v value) {
	if name != "" {
		r.facts = &fact{previous: r.facts, binding: binding{name, v}}
	}
}

func (r *replay) postpone(t *task, f frame) {
	r.facts = &fact{previous: r.facts, task: t, at: f, answers: map[factKey]factAnswer{}}
}

func (v *variables) fromFacts(last *fact, name string) (value, bool) {
	for f := last; f != nil; f = f.previous {
		if f.task == nil {
			if f.name == name {
				return f.value, true
			}
			continue
		}
		if f.task.module == "set_fact" && f.task.args.Get(name).Kind == template.Undefined {
			continue
		}
		key := factKey{name, v.e.IsQuiet()}
		answer, isAnswered := f.answers[key]
		if !isAnswered && v.e.Enter() {
			answer = v.replayFact(f, name)
			f.answers[key] = answer
			v.e.Leave()
		}
		if answer.file != "" {
			return v.fromFiles([]string{answer.file}, name)
		}
		if answer.found {
			return answer.value, true
		}
	}
	return value{}, false
}

func (r *replay) replayFact(f *fact, name string) factAnswer {
	if f.task.module == "include_vars" {
		return factAnswer{file: r.includedDefiner(f.task, f.at, name)}
	}
	var answer factAnswer
	if !r.isReached(f.at) {
		return answer
	}
	for _, turn := range r.turns(f.task, f.at) {
		if answer.found { // A turn sees what the one before it has set.
			turn.facts = &fact{previous: turn.facts, binding: binding{name, answer.value}}
		}
		v := r.variablesAt(turn)
		if r.e.Prefer(func() bool { return v.holds(f.task.when) }) {
			answer = factAnswer{value: asFact(v.expand(f.task.args.Get(name))), found: true}
		}
	}
	return answer
}

// asFact returns a value as set_fact stores it, which makes booleans of four words.
func asFact(v value) value {
	word, _ := v.Str()
	index := slices.Index([]string{"true", "yes", "false", "no"}, strings.ToLower(word))
	if index < 0 {
		return v
	}
	return template.NewBool(index < 2, v.At).From(v)
}

// includedDefiner returns the file from which an include_vars takes a variable, or "".
func (r *replay) includedDefiner(t *task, f frame, name string) string {
	repo := r.node.Repo
	defines := func(file string) bool { return slices.Contains(namesIn(repo, file), name) }
	if t.args.Get("name").Kind != template.Undefined {
		return ""
	}
	var files []string
	isChoice := false
	r.e.Quietly(func() {
		for _, turn := range r.turns(t, f) {
			v := r.variablesAt(turn)
			if dir := t.args.Get("dir"); dir.Kind == template.String {
				files = append(files, repo.Below(turn.find(repo, "vars", v.text(dir).String()))...)
				continue
			}
			candidates := v.candidates("vars", t.argument("file", freeForm))
			files, isChoice = append(files, candidates...), isChoice || len(candidates) > 1
		}
	})
	if !slices.ContainsFunc(files, defines) || !r.isReached(f) {
		return ""
	}
	if t.loopKind == "" && !r.e.Prefer(func() bool { return r.variablesAt(f).holds(t.when) }) {
		return ""
	}
	files = slices.DeleteFunc(files, func(file string) bool { return !defines(file) })
	if isChoice {
		return r.chooseFile(files, t.at)
	}
	return files[len(files)-1]
}

// firstFound returns an unknown that holds the names which first_found is given.
func (v *variables) firstFound(terms value, at source.Span) value {
	var names []text.Text
	if terms.Kind != template.List {
		terms = template.NewList([]value{terms}, at)
	}
	for _, term := range terms.Items() {
		if term.Kind != template.Map {
			names = append(names, v.e.Print(term))
		}
		for _, file := range listOf(term.Get("files")) {
			for _, dir := range listOf(term.Get("paths")) {
				names = append(names, text.Concat(v.e.Print(dir), text.Derive("/", at), v.e.Print(file)))
			}
			names = append(names, v.e.Print(file))
		}
	}
	found := v.e.Unknown(at)
	found.Host = names
	return found
}

// candidates returns the files of a kind that a templated name may stand for.
func (v *variables) candidates(kind string, written value) []string {
	expanded := v.expand(written)
	names, isAlternatives := expanded.Host.([]text.Text)
	if !isAlternatives {
		names = []text.Text{v.e.Print(expanded)}
	}
	var files []string
	for _, name := range names {
		pattern := asPattern(name)
		found := v.frame.glob(v.node.Repo, kind, pattern)
		for _, file := range found {
			if !slices.Contains(files, file) && !slices.Contains(v.frame.files, file) {
				files = append(files, file)
			}
		}
		if len(found) > 0 && !strings.Contains(pattern, "*") {
			break
		}
	}
	return files
}

// chooseFile forks on which of some files a name with an unknown part stands for.
func (r *replay) chooseFile(files []string, at source.Span) string {
	if len(files) == 1 || r.e.IsQuiet() {
		return files[0]
	}
	choice := plan.Choice{Key: "which of " + strings.Join(files, ", "), Guess: true, Span: at}
	for _, file := range files {
		choice.Answers = append(choice.Answers, "the host takes "+file)
	}
	return files[r.node.Choose(choice)]
}
