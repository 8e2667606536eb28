package ansible

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/assemble/plan"
)

// setup is one choice among a project's inventories and groups.
type setup struct {
	project string
	// name is the path of the group that tells the setup from the first.
	name string
	// files hold the variables of the host's groups, the weakest first.
	files []string
}

// group is what group_vars or host_vars holds under one name.
type group struct {
	inventory, name, path string
	files                 []string
}

// groupsOf returns the groups of a project, or if it has none those of the repository.
func groupsOf(repo *plan.Repo, project string) []*group {
	type key string
	return plan.Memo(repo, key(project), func() []*group {
		var groups []*group
		for _, name := range repo.Below(project) {
			before, after, found := strings.Cut("/"+name, "/group_vars/")
			if !found {
				before, after, found = strings.Cut("/"+name, "/host_vars/")
			}
			if !found || isAside(strings.TrimPrefix(name, project)) || path.Ext(name) == ".md" {
				continue
			}
			first, _, _ := strings.Cut(after, "/")
			first = strings.TrimSuffix(strings.TrimSuffix(first, ".yml"), ".yaml")
			groupPath := name[:len(name)-len(after)] + first
			if len(groups) == 0 || groups[len(groups)-1].path != groupPath {
				groups = append(groups, &group{inventory: path.Join(".", before), name: first, path: groupPath})
			}
			groups[len(groups)-1].files = append(groups[len(groups)-1].files, name)
		}
		if len(groups) == 0 && project != "." {
			return slices.DeleteFunc(slices.Clone(groupsOf(repo, ".")), func(g *group) bool {
				return g.inventory != "." && len(repo.Below(g.inventory+"/roles")) > 0 // It is another project's.
			})
		}
		return groups
	})
}

// isSample reports whether a file shows what a user may set, and not what they have set.
func isSample(name string) bool {
	return strings.Contains(name, "sample") || strings.Contains(name, "example")
}

// setupsFor returns the first inventory with the groups that a play names, and then a setup for each
// other group that sets a variable of containerd's or of the role's.
func setupsFor(repo *plan.Repo, project string, owner *role, p *play) []setup {
	const maxSetups = 16
	groups := groupsOf(repo, project)
	isShared := func(g *group) bool { return g.inventory == project || p != nil && g.inventory == p.dir() }
	first := ""
	for _, g := range groups {
		if !isShared(g) && (first == "" || isSample(first) && !isSample(g.inventory)) {
			first = g.inventory
		}
	}
	var named []string
	if p != nil {
		named = strings.FieldsFunc(p.hosts, func(r rune) bool { return r == ':' || r == ',' || r == ' ' })
	}
	filesFor := func(inventory string, names ...string) []string {
		files := inventoryFor(repo, project, inventory)
		for _, name := range names {
			for _, g := range groups {
				if g.name == name && (isShared(g) || g.inventory == inventory) {
					files = append(files, g.files...)
				}
			}
		}
		return files
	}
	// A host need not be in all the groups that its play names.
	base := []string{"all"}
	if len(named) == 1 {
		base = append(base, named[0])
	}
	setups := []setup{{project: project, files: filesFor(first, base...)}}
	for _, g := range groups {
		if len(setups) == maxSetups || slices.Contains(setups[0].files, g.files[0]) || !g.bearsOn(repo, owner) {
			continue
		}
		inventory := g.inventory
		if isShared(g) {
			inventory = first
		}
		files := filesFor(inventory, append(slices.Clip(base), g.name)...)
		if g.name == "all" {
			files = filesFor(inventory, base...)
		}
		setups = append(setups, setup{project: project, name: g.path, files: files})
	}
	return setups
}

func (g *group) bearsOn(repo *plan.Repo, owner *role) bool {
	var defaults []string
	if owner != nil {
		for _, name := range owner.files(repo, "defaults", "main") {
			defaults = append(defaults, namesIn(repo, name)...)
		}
	}
	return slices.ContainsFunc(g.files, func(file string) bool {
		return slices.ContainsFunc(namesIn(repo, file), func(name string) bool {
			return mentionsContainerd(name) || slices.Contains(defaults, name)
		})
	})
}

// namesIn returns the variables that a file defines. Most files are never parsed, so for YAML as it is
// usually written it goes by the starts of the lines.
func namesIn(repo *plan.Repo, name string) []string {
	type key string
	return plan.Memo(repo, key(name), func() []string {
		file := repo.Read(name)
		if file == nil {
			return nil
		}
		if isInventory(repo, name) {
			return keysOf(inventoryVariables(repo, name))
		}
		var names []string
		hasContent := false
		for line := range bytes.Lines(bytes.TrimPrefix(file.Data, []byte("\uFEFF"))) {
			content := bytes.TrimSpace(line)
			hasContent = hasContent || len(content) > 0 && content[0] != '#' && content[0] != '-'
			if word, _, found := bytes.Cut(line, []byte(":")); found && !bytes.ContainsAny(line[:1], " \t#-{") {
				names = append(names, string(bytes.Trim(word, `"' `)))
			}
		}
		if len(names) == 0 && hasContent {
			return keysOf(load(repo, file))
		}
		return names
	})
}

func keysOf(variables value) []string {
	var names []string
	for _, key := range variables.Keys() {
		names = append(names, key.Text.String())
	}
	return names
}

// definersOf returns the files of a project that define each variable: the defaults and vars of its
// roles, and its groups.
func definersOf(repo *plan.Repo, project string) map[string][]string {
	type key string
	return plan.Memo(repo, key(project), func() map[string][]string {
		var files []string
		for _, name := range repo.Below(project) {
			isMain := strings.Contains(name, "/defaults/main") || strings.Contains(name, "/vars/main")
			if isMain && isYAML(name) && !isAside(strings.TrimPrefix(name, project)) {
				files = append(files, name)
			}
		}
		for _, g := range groupsOf(repo, project) {
			files = append(files, g.files...)
		}
		definers := map[string][]string{}
		for _, file := range files {
			for _, name := range namesIn(repo, file) {
				definers[name] = append(definers[name], file)
			}
		}
		return definers
	})
}

const rankOfGroup = 2

// rank orders the files outside a role that define a variable. The lowest is the most likely to apply.
func rank(name string) int {
	dir, _, _ := strings.Cut(name, "/defaults/main")
	dir, _, _ = strings.Cut(dir, "/vars/main")
	base := path.Base(dir)
	switch {
	case dir == name:
		return rankOfGroup
	case strings.Contains(base, "default") || strings.Contains(base, "common") || strings.Contains(base, "global"):
		return 0
	}
	return 1
}

// packerFiles returns the JSON files of variables in a directory "packer" at or above a project, sorted by strength.
func packerFiles(repo *plan.Repo, project string) []string {
	type key string
	return plan.Memo(repo, key(project), func() []string {
		for dir := project; ; dir = path.Dir(dir) {
			packer := path.Join(dir, "packer")
			files := slices.DeleteFunc(slices.Clone(repo.Below(packer)), func(name string) bool {
				folder := strings.TrimPrefix(path.Dir(name), packer)
				return path.Ext(name) != ".json" || folder != "" && folder != "/config" && folder != "/vars"
			})
			if len(files) > 0 || dir == "." {
				strength := func(name string) int { return strings.Count(name, "containerd") }
				slices.SortStableFunc(files, func(a, b string) int { return cmp.Compare(strength(a), strength(b)) })
				return files
			}
		}
	})
}
