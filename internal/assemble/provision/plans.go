// Package provision reads cloud-init, Cluster API, Butane and other lists of files.
package provision

import (
	"ctrdlint/internal/assemble/build"
	"ctrdlint/merge/source"
)

// Plans is the package's build.Reader.
func Plans(*build.Repo, *source.File) []build.Plan { return nil }
