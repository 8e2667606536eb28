package rules

import (
	"fmt"

	"ctrdlint/internal/nodefs"
	"ctrdlint/lint"
)

// treeOf returns the pass's view of the node's files.
func treeOf(pass *lint.Pass) *nodefs.Tree { return pass.Start.Tree() }

// noteAbsent says that a named file was not there to check.
func noteAbsent(pass *lint.Pass, finding lint.Finding, nodePath, otherwise string) {
	finding.Unproven = true
	finding.Message = fmt.Sprintf("%s is not among the files that were checked; unless the node gets it later, %s", nodePath, otherwise)
	finding.Help = "list it as `provided` in .ctrdlint.toml, or pass --complete if these files are the whole node"
	pass.Report(finding)
}
