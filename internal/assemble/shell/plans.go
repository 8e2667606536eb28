// Package shell reads shell scripts.
package shell

import (
	"ctrdlint/internal/assemble/build"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// Plans is the package's build.Reader.
func Plans(*build.Repo, *source.File) []build.Plan { return nil }

// Options say how a shell starts.
type Options struct {
	// Dir is the working directory on the node. If it is empty, the directory is unknown.
	Dir string
	// Vars are the exported variables. Any other is unknown.
	Vars map[string]text.Text
}

// Shell is a shell on a node. Its variables, functions and working directory carry over from one script to the next.
type Shell struct{ node *build.Node }

// Status is how a command ends.
type Status uint8

// The ways in which a command ends.
const (
	Undecided Status = iota
	Success
	Failure
)

// Result is what a script gives back.
type Result struct {
	// Stdout holds a placeholder for what cannot be told.
	Stdout text.Text
	Status Status
}

// New starts a shell.
func New(node *build.Node, _ Options) *Shell { return &Shell{node: node} }

// Run replays a script.
func (s *Shell) Run(script text.Text) Result {
	s.node.Skip(script.Origin(), "scripts are not read")
	return Result{Stdout: text.Placeholder("output", script.Origin())}
}

// Exec replays one command whose words are given, so that nothing in them is expanded.
func (s *Shell) Exec(words []text.Text) Result { return s.Run(text.Concat(words...)) }

// Run replays a script on a node, in a new shell that starts with some variables, and returns its standard output.
func Run(n *build.Node, script text.Text, vars map[string]text.Text) text.Text {
	return New(n, Options{Vars: vars}).Run(script).Stdout
}
