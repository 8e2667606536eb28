package boot

import (
	"errors"
	"path"
	"slices"

	"ctrdlint/internal/nodefiles"
	"ctrdlint/internal/nodefs"
	"ctrdlint/merge"
)

// Tree returns the view through which the checks read the node's files.
func (r *Result) Tree() *nodefs.Tree { return r.files.Tree }

// blocksDir reports whether a file in the tree stands where a written directory, or one above it, must be.
func (r *Result) blocksDir(value *merge.Value, dir string) bool {
	if value.Span().IsZero() || value.Text() == "" {
		return false
	}
	_, mode, err := r.Tree().Resolve(path.Clean(dir))
	return errors.Is(err, nodefs.ErrNotDir) || err == nil && !mode.IsDir()
}

// lacksProgram reports whether it is certain that a program is not on systemd's default PATH.
func (r *Result) lacksProgram(name string) bool {
	dirs := []string{"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"}
	return r.complete && !slices.ContainsFunc(dirs, func(dir string) bool {
		program := path.Join(dir, name)
		return r.Tree().Exists(program) || r.files.Node.Provides(program)
	})
}

// namedFile is what is known of the file that a value names.
type namedFile struct {
	name *merge.Value
	// problem is why the daemon cannot use the file.
	problem string
	// absent is set instead if the tree lacks the file, which the node may still get later.
	absent bool
}

func (f namedFile) fails() bool { return f.problem != "" || f.absent }

// failure blames the value that names the file.
func (f namedFile) failure(kind Kind, help string) Failure {
	failure := about(kind, f.name, f.problem, help)
	if f.absent {
		failure.AbsentFile = f.name.Text()
	}
	return failure
}

// open reads the file that a value names. check, if given, says what is wrong with its content.
func (r *Result) open(name *merge.Value, check func([]byte) string) namedFile {
	file := r.files.Open(name.Text(), check)
	if file.Absent && !r.complete {
		return namedFile{name: name, absent: true}
	}
	return namedFile{name: name, problem: file.Problem}
}

// openPair returns the first of a certificate and its key that does not load.
func (r *Result) openPair(cert, key *merge.Value) namedFile {
	certFile := r.open(cert, nodefiles.LacksPEM(nodefiles.Certificate))
	if certFile.problem != "" {
		return certFile
	}
	if key.Text() == "" {
		return namedFile{name: cert, problem: "is set without its key"}
	}
	keyFile := r.open(key, nodefiles.LacksPEM(nodefiles.PrivateKey))
	if keyFile.problem != "" || !certFile.absent {
		return keyFile
	}
	return certFile
}
