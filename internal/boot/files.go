package boot

import (
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/nodefs"
	"ctrdlint/merge"
)

// Files reads the files that a config names.
type Files struct {
	Node merge.Node
	Tree *nodefs.Tree
	// Complete says that a file which the tree lacks is missing on the node too.
	Complete bool

	simulated *merge.Result
}

// File is what is known of a file that the config names. The zero value means that nothing is wrong with it,
// or that nobody can tell.
type File struct {
	Data []byte
	// Problem is why the daemon cannot use the file.
	Problem string
	// Absent is set if the tree lacks the file, which the node may still get later.
	Absent bool
}

// Open reads a file. check, if given, says what is wrong with its content.
func (f Files) Open(nodePath string, check func([]byte) string) (File, error) {
	if f.simulated.IsUnknown(nodePath) {
		return File{}, nil
	}
	resolved, data, err := f.Tree.ReadFile(nodePath)
	switch {
	case err == nil && check != nil && !f.isTemplate(data):
		return File{Data: data, Problem: check(data)}, nil
	case err == nil, f.Node.Provides(nodePath), errors.Is(err, nodefs.ErrTooLarge) && check == nil:
		return File{}, nil
	case errors.Is(err, fs.ErrNotExist) && f.Complete:
		return File{Problem: "does not exist"}, nil
	case errors.Is(err, fs.ErrNotExist):
		return File{Absent: true}, nil
	case errors.Is(err, nodefs.ErrIsDir), errors.Is(err, nodefs.ErrNotDir), errors.Is(err, nodefs.ErrLinkLoop):
		return File{Problem: "cannot be read: " + err.Error()}, nil
	default:
		return File{}, fmt.Errorf("%s: %w", f.Node.Source(resolved, nil).Name, err)
	}
}

// isTemplate reports whether a file holds a marker that no valid JSON or PEM has.
func (f Files) isTemplate(data []byte) bool {
	return f.simulated.IsUnknown(string(data)) && !json.Valid(data)
}

// blocksDir reports whether a file in the tree stands where a written directory, or one above it, must be.
func (f Files) blocksDir(value *merge.Value, dir string) bool {
	if value.Span().IsZero() || value.Text() == "" {
		return false
	}
	_, mode, err := f.Tree.Resolve(path.Clean(dir))
	return errors.Is(err, nodefs.ErrNotDir) || err == nil && !mode.IsDir()
}

// lacksProgram reports whether it is certain that a program is not on systemd's default PATH.
func (f Files) lacksProgram(name string) bool {
	dirs := []string{"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"}
	return f.Complete && !slices.ContainsFunc(dirs, func(dir string) bool {
		program := path.Join(dir, name)
		return f.Tree.Exists(program) || f.Node.Provides(program)
	})
}

// LacksPEM returns a check for Open that wants a PEM block whose type ends in a suffix.
func LacksPEM(suffix string) func([]byte) string {
	return func(data []byte) string {
		for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
			if strings.HasSuffix(block.Type, suffix) {
				return ""
			}
		}
		return "holds no " + strings.ToLower(suffix) + " in PEM form"
	}
}

func (f File) fails() bool { return f.Problem != "" || f.Absent }

// failure blames the value that names the file.
func (f File) failure(kind Kind, name *merge.Value, help string) Failure {
	failure := about(kind, name, f.Problem, help)
	if f.Absent {
		failure.AbsentFile = name.Text()
	}
	return failure
}

// open reads the file that a value names.
func (r *Result) open(name *merge.Value, check func([]byte) string) File {
	file, err := r.Files.Open(name.Text(), check)
	if r.err == nil {
		r.err = err
	}
	return file
}

// openPair returns the first of a certificate and its key that does not load, and its file.
func (r *Result) openPair(cert, key *merge.Value) (*merge.Value, File) {
	certFile := r.open(cert, LacksPEM("CERTIFICATE"))
	if certFile.Problem != "" {
		return cert, certFile
	}
	if key.Text() == "" {
		return cert, File{Problem: "is set without its key"}
	}
	keyFile := r.open(key, LacksPEM("PRIVATE KEY"))
	if keyFile.Problem != "" || !certFile.Absent {
		return key, keyFile
	}
	return cert, certFile
}
