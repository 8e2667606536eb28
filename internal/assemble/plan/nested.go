package plan

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"ctrdlint/internal/recognize"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// maxSearch bounds the variants that are rendered in search of one that has a plan.
const maxSearch = 50

// Nested returns the plans of a file's rendered text, as its main variant has them, or else the first
// variant that has any. Each renders the text again for its node, and runs the plan that is then in its place.
func Nested(repo *Repo, file *source.File, render func(*Machine) text.Text) []Plan {
	name, _ := recognize.CutTemplateSuffix(file.Name)
	read := (&nestedReader{repo: repo, name: name}).plans
	var found []Plan
	limit := 1
	if !recognize.Generator(file).IsZero() {
		limit = maxSearch
	}
	Search(repo, limit, func(node *Machine) bool {
		found = read(render(node))
		return len(found) > 0
	})
	plans := slices.Clone(found)
	for i := range plans {
		plans[i].File = file
		plans[i].Run = func(node *Machine) {
			now, position := read(render(node)), i
			if len(now) != len(found) {
				position = slices.IndexFunc(now, func(plan Plan) bool { return plan.Part == found[i].Part })
			}
			if position >= 0 {
				now[position].Run(node)
			}
		}
	}
	return plans
}

// nestedReader offers each text to the readers once, since most releases and many variants give the same.
type nestedReader struct {
	repo *Repo
	name string

	lock  sync.Mutex
	known []nestedReading
}

type nestedReading struct {
	text   text.Text
	length int
	plans  func() []Plan
}

func (r *nestedReader) plans(rendered text.Text) []Plan { return r.readingOf(rendered).plans() }

func (r *nestedReader) readingOf(rendered text.Text) nestedReading {
	const maxKept = 200
	r.lock.Lock()
	defer r.lock.Unlock()
	length := rendered.Len()
	for _, known := range r.known {
		if known.length == length && slices.Equal(known.text, rendered) {
			return known
		}
	}
	plans := sync.OnceValue(func() []Plan { return r.repo.Plans(rendered.File(r.name)) })
	fresh := nestedReading{text: rendered, length: length, plans: plans}
	if len(r.known) < maxKept {
		r.known = append(r.known, fresh)
	}
	return fresh
}

// Numbered adds a number to each plan whose Part an earlier one has.
func Numbered(plans []Plan) []Plan {
	counts := map[string]int{}
	for i, plan := range plans {
		counts[plan.Part]++
		plans[i].Part = NumberedPart(plan.Part, counts[plan.Part])
	}
	return plans
}

// NumberedPart tells a later plan from the first that has its Part.
func NumberedPart(part string, count int) string {
	if count == 1 {
		return part
	}
	return strings.TrimSpace(part + " " + strconv.Itoa(count))
}

// AsScript gives commands the first line by which the reader of scripts knows them.
func AsScript(commands text.Text) text.Text {
	return text.Concat(text.Derive("#!/bin/bash\n", commands.Origin()), commands)
}

// Suppliers returns the stored files whose text or steps have made a node's config.
func Suppliers(node *Machine) map[*source.File]bool {
	files := map[*source.File]bool{}
	for _, nodePath := range node.Written() {
		if !strings.Contains(nodePath, ".toml") && !strings.HasSuffix(nodePath, ".part") {
			continue
		}
		file, _ := node.File(nodePath)
		files[file.By.File] = true
		for _, piece := range file.Text {
			files[piece.Span.File], files[piece.Via.File] = true, true
		}
	}
	delete(files, nil)
	return files
}

// UseSuppliers keeps those files from being checked on their own too.
func UseSuppliers(node *Machine) {
	for file := range Suppliers(node) {
		node.Use(node.Repo.PathOf(file))
	}
}
