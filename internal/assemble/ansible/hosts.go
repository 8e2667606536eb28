package ansible

import (
	"bytes"
	"path"
	"slices"
	"strconv"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/assemble/template"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// allVars starts the variables of every host, in an inventory in INI format.
const allVars = "[all:vars]"

// inventoryFiles returns the files of a project that list hosts and give variables to all of them.
func inventoryFiles(repo *plan.Repo, project string) []string {
	type key string
	return plan.Memo(repo, key(project), func() []string {
		return slices.DeleteFunc(slices.Clone(repo.Below(project)), func(name string) bool {
			return !isInventory(repo, name) || isAside(strings.TrimPrefix(name, project))
		})
	})
}

func isInventory(repo *plan.Repo, name string) bool {
	isNamed := strings.HasPrefix(path.Base(name), "hosts") || strings.Contains(name, "inventor")
	isData := isYAML(name) || path.Ext(name) == ".ini" || path.Ext(name) == ""
	if !isNamed || !isData || strings.Contains(name, "_vars/") || strings.Contains("/"+name, "/roles/") {
		return false
	}
	file := repo.Read(name)
	switch {
	case file == nil:
		return false
	case bytes.Contains(file.Data, []byte(allVars)):
		return true
	}
	return bytes.Contains(file.Data, []byte("vars:")) && load(repo, file).Get("all").Get("vars").Kind == template.Map
}

// inventoryFor returns the one file of hosts in an inventory's directory, or else the project's only one.
func inventoryFor(repo *plan.Repo, project, dir string) []string {
	all := inventoryFiles(repo, project)
	inDir := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return path.Dir(name) != dir })
	switch {
	case len(inDir) == 1:
		return inDir
	case len(all) == 1 && dir == "":
		return slices.Clone(all)
	}
	return nil
}

// inventoryVariables returns the map of variables that an inventory gives to all hosts.
func inventoryVariables(repo *plan.Repo, name string) value {
	file := repo.Read(name)
	if bytes.Contains(file.Data, []byte(allVars)) {
		return iniVariables(file)
	}
	return load(repo, file).Get("all").Get("vars")
}

func iniVariables(file *source.File) value {
	variables := template.NewMap(file.Line(1))
	isInSection := false
	for _, line := range text.OfFile(file).Lines() {
		line = trimmed(line)
		written := strings.TrimPrefix(line.String(), "\uFEFF")
		name, _, isPair := strings.Cut(written, "=")
		switch {
		case strings.HasPrefix(written, "["):
			isInSection = strings.HasPrefix(written, allVars)
		case isInSection && isPair && written[0] != '#' && written[0] != ';':
			variables.Set(strings.TrimSpace(name), iniValue(trimmed(line.Slice(len(name+"="), line.Len()))))
		}
	}
	return variables
}

// iniValue reads a value as Ansible does: as a Python literal if it is one, and otherwise as a string.
func iniValue(written text.Text) value {
	word, at := written.String(), written.Origin()
	number, err := strconv.ParseInt(word, 10, 64)
	switch {
	case err == nil:
		return template.NewInt(number, at)
	case word == "True" || word == "False":
		return template.NewBool(word == "True", at)
	case strings.ContainsAny(word, `#\[`), word == "None", strings.HasPrefix(word, "{") && !strings.HasPrefix(word, "{{"):
		return template.NewUnknown(word, at)
	}
	made := template.NewText(unquoted(written))
	made.At = at
	return made
}
