package nodefiles

import (
	"encoding/json"
	"encoding/pem"
	"errors"
	"io/fs"
	"strings"

	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge/source"
)

// Named is what is known of a file that a config names. The zero value means that nothing is wrong with it,
// or that nobody can tell.
type Named struct {
	Data []byte
	// Problem completes a sentence about why the daemon cannot use the file.
	Problem string
	// Absent says that the tree lacks the file, which the node may still get later.
	Absent bool
}

// Open reads a file that a config names. check, if given, says what is wrong with its content.
func (r *Reader) Open(nodePath string, check func([]byte) string) Named {
	resolved, data, err := r.Tree.ReadFile(nodePath)
	switch {
	case err == nil && check != nil && !IsTemplate(r.Node.Source(resolved, data)):
		return Named{Data: data, Problem: check(data)}
	case err == nil, r.Node.Provides(nodePath), errors.Is(err, nodefs.ErrTooLarge) && check == nil:
		return Named{}
	case errors.Is(err, fs.ErrNotExist):
		return Named{Problem: "does not exist", Absent: true}
	case errors.Is(err, nodefs.ErrIsDir), errors.Is(err, nodefs.ErrNotDir), errors.Is(err, nodefs.ErrLinkLoop):
		return Named{Problem: "cannot be read: " + err.Error()}
	default:
		r.Fail(nodePath, err)
		return Named{}
	}
}

// IsTemplate reports whether a file holds a template marker or an unknown text, and is not valid JSON as it is.
func IsTemplate(file *source.File) bool {
	return tomldoc.HasPlaceholder(string(file.Data)) && !file.Final && !json.Valid(file.Data)
}

// The ends of the PEM block types that TLS needs.
const (
	Certificate = "CERTIFICATE"
	PrivateKey  = "PRIVATE KEY"
)

// LacksPEM returns a check for Open that wants a PEM block of each kind.
func LacksPEM(kinds ...string) func([]byte) string {
	return func(data []byte) string {
		for _, kind := range kinds {
			if !hasPEM(data, kind) {
				return "holds no " + strings.ToLower(kind) + " in PEM form"
			}
		}
		return ""
	}
}

func hasPEM(data []byte, kind string) bool {
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if strings.HasSuffix(block.Type, kind) {
			return true
		}
	}
	return false
}
