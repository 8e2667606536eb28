package build

import (
	"ctrdlint/internal/join"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

// Startup is what a node's distribution does before it starts containerd.
type Startup struct {
	// Joins has the parts that it lays over a file, by that file's node path.
	Joins map[string]*join.Parts
	// Flags are those with which it starts containerd.
	Flags []merge.Flag
	// Objections are the mistakes that showed meanwhile.
	Objections []Objection
}

// Objection is a mistake in a distribution's input, which one of its rules reports.
type Objection struct {
	Kind          ObjectionKind
	Span          source.Span
	Subject       string
	Message, Help string
}

// ObjectionKind says what the distribution does about a mistake.
type ObjectionKind int

// The kinds of objection.
const (
	// Refused input keeps containerd from starting.
	Refused ObjectionKind = iota
	// Ignored input has no effect.
	Ignored
	// Bypassed input is containerd's usual config, on a node whose containerd reads another.
	Bypassed
)
