package rules

import (
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

// treeOf returns the pass's view of the node's files.
func treeOf(pass *lint.Pass) *nodefs.Tree {
	return lint.Shared(pass, func(pass *lint.Pass) *nodefs.Tree { return nodefs.New(pass.Target.FS) })
}

// namedFile is a file that a setting names.
type namedFile struct {
	data []byte
	// problem is why the daemon cannot use the file, or "" if it can or nobody can tell.
	problem string
	// absent is set if the tree lacks the file, which the node may still get later.
	absent bool
}

// openNamed reads a file that a setting names. check, if given, says what is wrong with its content.
func openNamed(pass *lint.Pass, nodePath string, check func([]byte) string) namedFile {
	if tomldoc.HasPlaceholder(nodePath) {
		return namedFile{}
	}
	resolved, data, err := treeOf(pass).ReadFile(nodePath)
	switch {
	case err == nil && check != nil && !isTemplate(data):
		return namedFile{data: data, problem: check(data)}
	case err == nil, pass.Target.Provides(nodePath), errors.Is(err, nodefs.ErrTooLarge) && check == nil:
		return namedFile{}
	case errors.Is(err, fs.ErrNotExist) && pass.Target.Complete:
		return namedFile{problem: "does not exist"}
	case errors.Is(err, fs.ErrNotExist):
		return namedFile{absent: true}
	case errors.Is(err, nodefs.ErrIsDir), errors.Is(err, nodefs.ErrNotDir), errors.Is(err, nodefs.ErrLinkLoop):
		return namedFile{problem: "cannot be read: " + err.Error()}
	default:
		pass.Fail(fmt.Errorf("%s: %w", pass.Target.Source(resolved, nil).Name, err))
		return namedFile{}
	}
}

// noteAbsent says that a named file was not there to check.
func noteAbsent(pass *lint.Pass, finding lint.Finding, nodePath, otherwise string) {
	finding.Severity, finding.Outcome = lint.Note, lint.OK
	finding.Message = fmt.Sprintf("%s is not in the tree; unless the node gets it later, %s", nodePath, otherwise)
	finding.Help = "list it as `provided` in .ctrdlint.toml, or pass --complete if the tree is the whole node"
	pass.Report(finding)
}

func lacksPEM(suffix string) func([]byte) string {
	return func(data []byte) string {
		for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
			if strings.HasSuffix(block.Type, suffix) {
				return ""
			}
		}
		return "holds no " + strings.ToLower(suffix) + " in PEM form"
	}
}

// checkPair returns the first setting of a certificate and its key that does not load, and its file.
func checkPair(pass *lint.Pass, cert, key *merge.Value) (*merge.Value, namedFile) {
	file := openNamed(pass, cert.Text(), lacksPEM("CERTIFICATE"))
	if file.problem != "" {
		return cert, file
	}
	if key.Text() == "" {
		return cert, namedFile{problem: "has no key set beside it"}
	}
	if keyFile := openNamed(pass, key.Text(), lacksPEM("PRIVATE KEY")); keyFile.problem != "" || !file.absent {
		return key, keyFile
	}
	return cert, file
}

// blocksDir reports whether a file in the tree stands where a written directory, or one above it, must be.
func blocksDir(pass *lint.Pass, setting *merge.Value, dir string) bool {
	if setting.Span().IsZero() || setting.Text() == "" || setting.HasPlaceholder() {
		return false
	}
	_, mode, err := treeOf(pass).Resolve(path.Clean(dir))
	return errors.Is(err, nodefs.ErrNotDir) || err == nil && !mode.IsDir()
}

// isTemplate reports whether a file holds a marker that no valid JSON or PEM has.
func isTemplate(data []byte) bool { return tomldoc.HasPlaceholder(string(data)) && !json.Valid(data) }
