package plan

import (
	"ctrdlint/internal/nodefs"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

// Startup is what a node's distribution does before it starts containerd.
type Startup struct {
	// Joins has the parts that it lays over a file, by that file's node path.
	Joins map[string]*nodefs.Parts
	// RancherFork says that it runs the fork of containerd that k3s keeps.
	RancherFork bool
	// Flags are those with which it starts containerd.
	Flags []merge.Flag
	// InputErrors are the mistakes that showed meanwhile.
	InputErrors []InputError
}

// InputError is a mistake in a distribution's input, which one of its rules reports.
type InputError struct {
	Kind          InputErrorKind
	Span          source.Span
	Subject       string
	Message, Help string
}

// InputErrorKind says what the distribution does about a mistake.
type InputErrorKind int

// The kinds of input error.
const (
	// Refused input keeps containerd from starting.
	Refused InputErrorKind = iota
	// Ignored input has no effect.
	Ignored
	// Bypassed input is containerd's usual config, on a node whose containerd reads another.
	Bypassed
)

// Facts adds what the plan knows to the facts of the files.
func (t Tree) Facts() nodefs.Facts {
	facts := t.Stack.Facts()
	facts.Final = t.IsFinal
	if t.Node != nil {
		facts.Joins, facts.RancherFork = t.Node.Joins, t.Node.RancherFork
	}
	return facts
}
