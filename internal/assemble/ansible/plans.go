// Package ansible reads Ansible's tasks and variables.
package ansible

import (
	"ctrdlint/internal/assemble/build"
	"ctrdlint/merge/source"
)

// Plans is the package's build.Reader.
func Plans(*build.Repo, *source.File) []build.Plan { return nil }
