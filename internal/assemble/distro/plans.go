// Package distro reads the config of distributions that start containerd themselves.
package distro

import (
	"ctrdlint/internal/assemble/build"
	"ctrdlint/internal/nodefs"
	"ctrdlint/merge/source"
)

// Plans is the package's build.Reader.
func Plans(*build.Repo, *source.File) []build.Plan { return nil }

// Detect returns the name of the distribution whose files a stored tree holds, or "".
func Detect(*nodefs.Tree) string { return "" }

// Start does what the node's distribution does before it starts containerd, and sets the node's
// Config and Distribution. It is called after every plan, and leaves any other node as it is.
func Start(*build.Node) {}
