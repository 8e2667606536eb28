package lint

import (
	"sync"

	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

// Target is a node to check, with what its owner says about it.
type Target struct {
	merge.Node

	Name string
	// Complete says that the tree is the node's whole file system, so a file that it lacks is missing.
	Complete bool
	// ShowSecrets lets credentials appear in findings.
	ShowSecrets bool
	// Kubernetes is the node's minor version, such as "1.34", and Kernel its Linux version. Both may be empty.
	Kubernetes, Kernel string
	// Distribution is the program that generates the node's config, if one does.
	Distribution Distribution
	// RunsKubelet is a step that joins the node to a cluster, so that it needs CRI. It may be zero.
	RunsKubelet source.Span
	// Manifests hold the Kubernetes objects that are meant to run on the node.
	Manifests []*source.File

	// RequiredHandlers are the runtime handlers that the node must offer.
	RequiredHandlers []RequiredHandler
	// Expected are values that the effective configuration must hold.
	Expected []ExpectedValue
	// Owners says who owns a file. It may be nil.
	Owners func(*source.File) string
	// Cache lets the targets of one check share parsed manifests. It may be nil.
	Cache *sync.Map
}

// RequiredHandler is a runtime handler that a target must offer.
type RequiredHandler struct {
	Name string
	// Span is where it is asked for, if that is in a file.
	Span source.Span
}

// ExpectedValue is a value that some keys of a target must have.
type ExpectedValue struct {
	// Key is the tail of the keys' path, under any of its names. In a part, * stands for any text.
	Key merge.Key
	// Data is a TOML value.
	Data any
	// Span is where it is asked for, if that is in a file.
	Span source.Span
}

// Owner returns who owns a file, or "" if nobody is declared to.
func (t *Target) Owner(file *source.File) string {
	if t.Owners == nil || file == nil {
		return ""
	}
	return t.Owners(file)
}
