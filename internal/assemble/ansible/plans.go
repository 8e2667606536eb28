// Package ansible replays the tasks that write containerd's files, with the variables that Ansible would find.
//
// A plan is a role, a file of tasks, or the plays of a playbook that run on the same hosts. The
// replay walks every task but evaluates little: first a task's destination, without forking, and only
// if that bears on containerd its conditions, its loop and its content. set_fact and include_vars wait
// until something reads what they define. So the variants are those that can change the config.
package ansible

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/assemble/template/jinja"
	"ctrdlint/internal/recognize"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// Plans is the package's plan.Reader. A file of tasks and a template both give the plan of their role.
func Plans(repo *plan.Repo, file *source.File) []plan.Plan {
	name := repo.PathOf(file)
	if name == "" || file.Assembly != nil {
		return nil
	}
	owner := roleOf(repo, name)
	if owner != nil && strings.HasPrefix(name, owner.path("templates")+"/") {
		return templatePlans(repo, owner, name)
	}
	if !isYAML(name) || !bearsOnConfig(repo, name) {
		return nil
	}
	if plays := playsOf(repo, name); len(plays) > 0 {
		return playbookPlans(repo, name, plays)
	}
	// Tasks that only include a role add nothing to that role's own plan.
	if !hasWriter(repo, name) {
		return nil
	}
	return taskPlans(repo, owner, entryOf(repo, owner, name))
}

// Render returns the text of a Jinja file that no task installs, with the variables that are found around it.
func Render(node *plan.Machine, file *source.File) text.Text {
	name := node.Repo.PathOf(file)
	owner := roleOf(node.Repo, name)
	project := projectOf(node.Repo, owner, name)
	r := newReplay(node, setupsFor(node.Repo, project, owner, nil)[0])
	f := frame{dir: path.Dir(name)}.inRole(owner)
	r.pinRelease(f)
	var syntax jinja.Syntax
	switch {
	case owner != nil:
	case isYAML(strings.TrimSuffix(name, path.Ext(name))):
		// Programs such as makejinja render it, and strip the indentation before a statement.
		syntax.LstripBlocks = true
	case !hasPlays(node.Repo, project):
		// Salt, charms and other Python programs keep Jinja's own default.
		syntax.KeepNewline = true
	}
	rendered, err := r.variablesAt(f).renderIn(file, syntax)
	if err != nil {
		node.MarkNotChecked(err.At, err.Why)
		return text.Placeholder("template", err.At)
	}
	return rendered
}

func isYAML(name string) bool { return path.Ext(name) == ".yml" || path.Ext(name) == ".yaml" }

// goAction matches what only a Go template has. KubeKey lays its roles out as Ansible does.
var goAction = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\{\{-? *(\.|(if|range|with) +[.$])\w`)
})

// suggestsConfig reports whether a text has a word that suggests containerd's config, such as containerd_conf_dir.
func suggestsConfig(s string) bool {
	s = strings.ToLower(s)
	if strings.Contains(s, ".toml") || strings.Contains(s, "/etc/containerd") || strings.Contains(s, "config default") {
		return true
	}
	for _, after := range strings.Split(s, "containerd")[1:] {
		word := strings.TrimSuffix(after, strings.TrimLeft(after, "abcdefghijklmnopqrstuvwxyz0123456789_"))
		if strings.Contains(word, "conf") || strings.Contains(word, "cfg") {
			return true
		}
	}
	return false
}

// bearsOnConfig tells from its words alone whether a YAML file may have a task that writes the config.
func bearsOnConfig(repo *plan.Repo, name string) bool {
	type key string
	return plan.Memo(repo, key(name), func() bool {
		file := repo.Read(name)
		if file == nil {
			return false
		}
		has := func(words ...string) bool { return recognize.HoldsAny(file.Data, words...) }
		isNamed := mentionsContainerd(name)
		switch {
		case !has("name:", "hosts:", "dest", "path", "shell:", "role:") || has("\napiVersion:"):
			return false
		case !isNamed && !has("ontainerd", "CONTAINERD"):
			return false
		case isNamed && has("template:", "lineinfile:", "replace:", "blockinfile:", "copy:", "script:"):
			return true
		}
		return has("_role:", "hosts:") || suggestsConfig(text.Content(file))
	})
}

// hasWriter is bearsOnConfig, told from the file's tasks.
func hasWriter(repo *plan.Repo, name string) bool {
	found := false
	if bearsOnConfig(repo, name) {
		walk(tasksOf(repo, name), func(t *task) { found = found || t.mayWrite(mentionsContainerd(name)) })
	}
	return found
}

func mentionsContainerd(s string) bool { return strings.Contains(strings.ToLower(s), "containerd") }

// templatePlans returns the plans of the tasks that may install a template.
func templatePlans(repo *plan.Repo, owner *role, name string) []plan.Plan {
	for _, tasks := range owner.taskFiles(repo) {
		if bearsOnConfig(repo, tasks) && slices.Contains(sourcesOf(repo, owner, tasks), name) {
			return taskPlans(repo, owner, entryOf(repo, owner, tasks))
		}
	}
	return nil
}

// taskPlans returns the plans that start at a file of tasks, with the variables of a play that lists its role.
func taskPlans(repo *plan.Repo, owner *role, entry string) []plan.Plan {
	type key string
	return plan.Memo(repo, key(entry), func() []plan.Plan {
		project := projectOf(repo, owner, entry)
		uses := usesOf(repo, project, owner)
		covers := sourcesOf(repo, owner, entry)
		for _, tasks := range owner.taskFiles(repo) {
			if bearsOnConfig(repo, tasks) && entryOf(repo, owner, tasks) == entry {
				covers = slices.Concat(covers, sourcesOf(repo, owner, tasks), []string{tasks})
			}
		}
		var plans []plan.Plan
		for _, use := range uses {
			for _, s := range setupsFor(repo, project, owner, use.play) {
				run := func(node *plan.Machine) {
					r, f := newReplay(node, s), frame{play: use.play}.withParameters(use.parameters)
					r.runRole(owner, entry, f)
					r.finish(f.inRole(owner))
				}
				part := strings.TrimSpace(use.name + " " + s.name)
				plans = append(plans, plan.Plan{File: repo.Read(entry), Part: part, Covers: covers, Run: run})
			}
		}
		return plans
	})
}

// playbookPlans returns a plan for each set of hosts on which more happens to the config than one role does.
func playbookPlans(repo *plan.Repo, name string, plays []*play) []plan.Plan {
	var plans []plan.Plan
	project, seen := projectOf(repo, nil, name), map[string]bool{}
	for _, first := range plays {
		if seen[first.hosts] || len(first.writers(repo, project)) == 0 {
			continue
		}
		seen[first.hosts] = true
		together := slices.DeleteFunc(slices.Clone(plays), func(p *play) bool {
			return p.hosts != first.hosts && p.hosts != "all"
		})
		var writers []string
		for _, p := range together {
			writers = append(writers, p.writers(repo, project)...)
		}
		if len(writers) == 1 && writers[0] != name {
			continue
		}
		for _, s := range setupsFor(repo, project, nil, first) {
			run := func(node *plan.Machine) {
				r := newReplay(node, s)
				for _, p := range together {
					r.runPlay(p)
				}
				r.finish(frame{play: first})
			}
			part := strings.TrimSpace(first.hosts + " " + s.name)
			covers := sourcesOf(repo, nil, name)
			plans = append(plans, plan.Plan{File: repo.Read(name), Part: part, Covers: covers, Run: run})
		}
	}
	return plans
}
