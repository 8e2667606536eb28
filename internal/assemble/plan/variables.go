package plan

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/recognize"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// UseVariables records that a node reads a file of variables, which may be nil. One that holds a config or a
// script is left out, since it is still checked on its own unless its text is seen to reach the node.
func UseVariables(node *Machine, file *source.File) {
	type holdsConfig struct{}
	if file != nil && !Parsed(node.Repo, file, holdsConfig{}, func() bool { return recognize.MayHoldConfig(text.Content(file)) }) {
		node.Use(node.Repo.PathOf(file))
	}
}

// EnvironmentName returns what a file of variables is for, such as "prod" for values-prod.yaml, prod.tfvars
// or envs/prod/terraform.tfvars.
func EnvironmentName(repoPath string) string {
	usual := []string{"", "values", "variables", "vars", "terraform", "tfvars", "pkrvars", "auto", "hcl", "json", "yaml", "yml"}
	steps := strings.Split(path.Base(repoPath), ".")
	for i, step := range steps {
		for _, word := range usual[1:4] {
			for _, joint := range []string{"-", "_"} {
				step = strings.TrimSuffix(strings.TrimPrefix(step, word+joint), joint+word)
			}
		}
		steps[i] = step
	}
	steps = slices.DeleteFunc(steps, func(step string) bool { return slices.Contains(usual, step) })
	return cmp.Or(strings.Join(steps, "."), strings.Trim(path.Base(path.Dir(repoPath)), "."), path.Base(repoPath))
}
