package ansible

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/assemble/template"
)

// play is one play of a playbook.
type play struct {
	playbook, hosts string
	vars            value
	varsFiles       []value
	roles           []value
	// before and after are the tasks that run before and after the roles.
	before, after []*task
	handlers      []*task
}

func playsOf(repo *plan.Repo, name string) []*play {
	type key string
	return plan.Memo(repo, key(name), func() []*play {
		file := repo.Read(name)
		if file == nil || !bytes.Contains(file.Data, []byte("hosts:")) || isGoTemplated(file) {
			return nil
		}
		var plays []*play
		for _, written := range listOf(load(repo, file)) {
			var hosts []string
			for _, pattern := range listOf(written.Get("hosts")) {
				hosts = append(hosts, pattern.Text.String())
			}
			if len(hosts) == 0 {
				continue
			}
			plays = append(plays, &play{
				playbook: name, hosts: strings.Join(hosts, ":"), vars: variablesOf(written.Get("vars")),
				varsFiles: listOf(written.Get("vars_files")), roles: listOf(written.Get("roles")),
				handlers: parseTasks(written.Get("handlers")),
				before:   parseTasks(written.Get("pre_tasks")),
				after:    append(parseTasks(written.Get("tasks")), parseTasks(written.Get("post_tasks"))...),
			})
		}
		return plays
	})
}

// listOf returns a list's items, or a string as the only one.
func listOf(v value) []value {
	switch v.Kind {
	case template.List:
		return v.Items()
	case template.String, template.Bool:
		return []value{v}
	}
	return nil
}

// variablesOf returns "vars" as a map. Old playbooks write it as a list of maps.
func variablesOf(written value) value {
	if written.Kind != template.List {
		return written
	}
	merged := template.NewMap(written.At)
	for _, part := range written.Items() {
		for name, v := range part.All() {
			merged.Put(name, v)
		}
	}
	return merged
}

func (p *play) dir() string { return path.Dir(p.playbook) }

// entries returns the play's roles, and those that its tasks include.
func (p *play) entries() []value {
	entries := slices.Clone(p.roles)
	walk(slices.Concat(p.before, p.after), func(t *task) {
		if t.isRoleInclude() {
			entries = append(entries, t.argument("name", "role"))
		}
	})
	return entries
}

// writers returns what may write the config in a play: the directories of roles, and the playbook if its own tasks may.
func (p *play) writers(repo *plan.Repo, project string) []string {
	var writers []string
	for _, entry := range p.entries() {
		if r := findRole(repo, roleName(entry), p.dir(), project); r.writes(repo) {
			writers = append(writers, r.dir)
		}
	}
	writes := false
	walk(slices.Concat(p.before, p.after, p.handlers), func(t *task) {
		bears := func(name string) bool { return bearsOnConfig(repo, name) }
		writes = writes || t.mayWrite(mentionsContainerd(p.playbook)) ||
			slices.ContainsFunc(t.mayInclude(repo, nil, p.playbook), bears)
	})
	if writes {
		writers = append(writers, p.playbook)
	}
	return writers
}

// use is a place where a play lists a role.
type use struct {
	// name tells the use from the first.
	name       string
	play       *play
	parameters value
}

// usesOf returns the first play that lists a role, and each other that sets a variable of containerd's.
// If there is none it returns one use with no play.
func usesOf(repo *plan.Repo, project string, r *role) []use {
	const maxUses = 8
	var uses []use
	for _, name := range playbooksOf(repo, project) {
		if r == nil || !bytes.Contains(repo.Read(name).Data, []byte(path.Base(r.dir))) {
			continue
		}
		for _, p := range playsOf(repo, name) {
			for _, entry := range p.entries() {
				found := use{play: p, parameters: parametersOf(entry)}
				if len(uses) > 0 {
					found.name = name + " " + p.hosts
				}
				isTelling := len(uses) == 0 || setsContainerd(p.vars) || setsContainerd(found.parameters)
				if isTelling && len(uses) < maxUses && findRole(repo, roleName(entry), p.dir(), project) == r {
					uses = append(uses, found)
				}
			}
		}
	}
	if len(uses) == 0 {
		return []use{{}}
	}
	return uses
}

func setsContainerd(variables value) bool {
	isNamed := func(name value) bool { return mentionsContainerd(name.Text.String()) }
	return slices.ContainsFunc(variables.Keys(), isNamed)
}

// playbooksOf returns the YAML files where a project keeps its playbooks, with site.yml first.
func playbooksOf(repo *plan.Repo, project string) []string {
	type key string
	return plan.Memo(repo, key(project), func() []string {
		var names []string
		for _, name := range repo.Below(project) {
			relative := strings.TrimPrefix(name, project+"/")
			isPlaced := !strings.Contains(relative, "/") || strings.HasPrefix(relative, "play")
			if !isYAML(name) || !isPlaced || isAside(relative) || repo.Read(name) == nil {
				continue
			}
			names = append(names, name)
			if strings.HasPrefix(relative, "site.") {
				names = slices.Insert(names[:len(names)-1], 0, name)
			}
		}
		return names
	})
}

func hasPlays(repo *plan.Repo, project string) bool {
	return slices.ContainsFunc(playbooksOf(repo, project), func(name string) bool { return len(playsOf(repo, name)) > 0 })
}

// isAside reports whether a path is part of a project's tests, or of what it has installed from elsewhere.
func isAside(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return slices.Contains([]string{"test", "tests", "molecule", "testdata", "docs", "node_modules"}, part)
	})
}

// parametersOf returns the variables that an entry of a play's roles passes to the role.
func parametersOf(entry value) value {
	parameters := template.NewMap(entry.At)
	for name, v := range entry.All() {
		if word := name.Text.String(); word != "role" && !isKeyword(word) {
			parameters.Put(name, v)
		}
	}
	for name, v := range variablesOf(entry.Get("vars")).All() {
		parameters.Put(name, v)
	}
	return parameters
}
