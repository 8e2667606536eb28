package host

import (
	"io/fs"
	"os"
	"path"

	"ctrdlint/internal/snapshot"
)

// Exposure says who can come to read a file.
type Exposure struct {
	// Readers has the read bits of the group and of others.
	Readers fs.FileMode
	// Behind is the deepest folder on the way that others cannot enter, or "".
	Behind string
	// Tracked is set if git has the file, and Ignored if `git add` would leave it out.
	Tracked, Ignored bool
}

// ExposureOf returns that of a file named from the working directory, as it is or as Write would create it.
func ExposureOf(w *snapshot.Snapshot, name string) Exposure {
	const readBits, othersSearch = 0o044, 0o001
	file := w.Abs(name)
	exposure := Exposure{Readers: newFileMode & readBits}
	if info, err := os.Stat(file); err == nil {
		exposure.Readers = info.Mode() & readBits
	}
	for dir := path.Dir(file); dir != "/" && exposure.Behind == ""; dir = path.Dir(dir) {
		if info, err := os.Stat(dir); err == nil && info.Mode()&othersSearch == 0 {
			exposure.Behind = dir
		}
	}
	if top, found := w.RepositoryOf(path.Dir(file)); found {
		exposure.Tracked = gitAgrees(top, "--literal-pathspecs", "ls-files", "--error-unmatch", "--", file)
		exposure.Ignored = gitAgrees(top, "check-ignore", "--quiet", "--", file)
	}
	return exposure
}

func gitAgrees(dir string, args ...string) bool { return git(dir, args...).Run() == nil }
