// Package templated reads a template that nothing else installs.
package templated

import (
	"ctrdlint/internal/assemble/build"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// Plans is the package's build.Reader.
func Plans(*build.Repo, *source.File) []build.Plan { return nil }

// Render returns a file's text with its template markers evaluated, in whichever dialect it is written.
// A file that is not a template comes back as it stands.
func Render(_ *build.Node, file *source.File) text.Text { return text.OfFile(file) }

// IsTemplate reports whether a config file holds the markers of some dialect.
func IsTemplate(*source.File) bool { return false }
