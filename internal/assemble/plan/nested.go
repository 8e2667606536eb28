package plan

import (
	"hash/maphash"
	"slices"
	"strconv"
	"strings"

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
	read := func(node *Machine) []Plan { return plansOf(node, render(node), name) }
	var found []Plan
	limit := 1
	if !recognize.Generator(file).IsZero() {
		limit = maxSearch
	}
	isCut := false
	Search(repo, limit, func(node *Machine) bool {
		found = read(node)
		isCut = isCut || len(node.NotChecked) > 0
		return len(found) > 0
	})
	if found == nil && isCut && recognize.MayHoldConfig(text.Content(file)) {
		return []Plan{{File: file, Run: func(node *Machine) { render(node) }}} // It says what stood in the way.
	}
	plans := slices.Clone(found)
	for i := range plans {
		plans[i].File, plans[i].Name = file, ""
		plans[i].Run = func(node *Machine) {
			now, position := read(node), i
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

// plansOf offers a text to the readers. Most releases give the same text, so that of a main variant is read once.
func plansOf(node *Machine, rendered text.Text, name string) []Plan {
	if IsMultipart(rendered) { // It is often named like a script.
		name += ".mime"
	}
	read := func() []Plan { return node.Repo.Plans(rendered.File(name)) }
	if len(node.Changed()) > 0 {
		return read()
	}
	type seedKey struct{}
	var hash maphash.Hash
	hash.SetSeed(Memo(node.Repo, seedKey{}, maphash.MakeSeed))
	for _, piece := range rendered {
		maphash.WriteComparable(&hash, piece)
	}
	type key struct {
		name string
		hash uint64
	}
	return Memo(node.Repo, key{name, hash.Sum64()}, read)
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
		if !text.ContainsAny(nodePath, ".toml", "/nodeadm.d/", "/registries.yaml") && !strings.HasSuffix(nodePath, ".part") {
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
