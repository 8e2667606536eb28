package rules

import (
	"fmt"

	"ctrdlint/internal/boot"
	"ctrdlint/internal/nodefs"
	"ctrdlint/lint"
)

// treeOf returns the pass's view of the node's files.
func treeOf(pass *lint.Pass) *nodefs.Tree { return pass.Start.Files.Tree }

// namedFile is a file that the config names.
type namedFile struct {
	data []byte
	// problem is why the daemon cannot use the file, or "" if it can or nobody can tell.
	problem string
	// absent is set if the tree lacks the file, which the node may still get later.
	absent bool
}

// openNamed reads a file that the config names. check, if given, says what is wrong with its content.
func openNamed(pass *lint.Pass, nodePath string, check func([]byte) string) namedFile {
	file, err := pass.Start.Files.Open(nodePath, check)
	if err != nil {
		pass.Fail(err)
	}
	return namedFile{file.Data, file.Problem, file.Absent}
}

func lacksPEM(suffix string) func([]byte) string { return boot.LacksPEM(suffix) }

// noteAbsent says that a named file was not there to check.
func noteAbsent(pass *lint.Pass, finding lint.Finding, nodePath, otherwise string) {
	finding.Severity, finding.Outcome = lint.Note, lint.OK
	finding.Message = fmt.Sprintf("%s is not in the tree; unless the node gets it later, %s", nodePath, otherwise)
	finding.Help = "list it as `provided` in .ctrdlint.toml, or pass --complete if the tree is the whole node"
	pass.Report(finding)
}
