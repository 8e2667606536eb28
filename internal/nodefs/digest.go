package nodefs

import (
	"crypto/sha256"
	"io"
	"io/fs"
)

// Digest returns a hash of a file of any size, and reports whether it could be read.
func Digest(fsys fs.FS, name string) (string, bool) {
	file, err := fsys.Open(name)
	if err != nil {
		return "", false
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return string(hash.Sum(nil)), err == nil
}
