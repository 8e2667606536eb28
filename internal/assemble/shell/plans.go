// Package shell reads shell scripts.
package shell

import (
	"ctrdlint/internal/assemble/build"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// Plans is the package's build.Reader.
func Plans(*build.Repo, *source.File) []build.Plan { return nil }

// Run replays a script on a node, in a new shell that starts with some variables, and returns its standard output.
func Run(n *build.Node, script text.Text, _ map[string]text.Text) text.Text {
	n.Skip(script.Origin(), "scripts are not read")
	return text.Placeholder("output", script.Origin())
}
