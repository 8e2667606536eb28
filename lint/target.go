package lint

import (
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
	// Manifests hold the Kubernetes objects that are meant to run on the node.
	Manifests []*source.File
}
