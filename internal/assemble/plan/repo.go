package plan

import (
	"io/fs"
	"slices"
	"strings"
	"sync"

	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// Repo is a repository's files. A path starts at its top, and has no leading slash. It may be used
// from several goroutines.
type Repo struct {
	// FS is the top directory. Links do not leave it.
	FS fs.FS
	// List returns the paths of all files, sorted. If nil, FS is walked.
	List func() []string
	// Name returns what reports call a path. If nil, they use the path.
	Name    func(path string) string
	Readers []Reader
	// Fill returns a file's text, rendered if it is a template. If nil, a staged file stays as it is.
	Fill func(*Machine, *source.File) text.Text

	memos sync.Map
	// paths maps the files that were read to their paths.
	paths sync.Map
}

// Memo computes a value once for a repository, such as a parsed file. The key's type keeps callers apart.
func Memo[K comparable, V any](repo *Repo, key K, compute func() V) V {
	once, found := repo.memos.Load(key)
	if !found {
		once, _ = repo.memos.LoadOrStore(key, sync.OnceValue(compute))
	}
	return once.(func() V)()
}

// Paths returns the paths of all files, sorted. The caller must not change them.
func (r *Repo) Paths() []string {
	type listing struct{}
	return Memo(r, listing{}, func() []string {
		if r.List != nil {
			return r.List()
		}
		var paths []string
		_ = fs.WalkDir(r.FS, ".", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				paths = append(paths, path)
			}
			return nil
		})
		slices.Sort(paths)
		return paths
	})
}

// Below returns the paths of the files in a directory and its subdirectories, sorted.
func (r *Repo) Below(dir string) []string {
	paths := r.Paths()
	if dir == "." {
		return paths
	}
	dir = strings.TrimSuffix(dir, "/")
	start, _ := slices.BinarySearch(paths, dir+"/")
	end, _ := slices.BinarySearch(paths, dir+"0") // The byte after the slash.
	return paths[start:end:end]
}

// Read returns a file, the same one at each call. It is nil if the file is absent, too large or unreadable.
func (r *Repo) Read(path string) *source.File {
	type content string
	return Memo(r, content(path), func() *source.File {
		_, data, err := nodefs.New(r.FS).ReadFile(path)
		if err != nil {
			return nil
		}
		file := &source.File{Name: path, Data: data}
		if r.Name != nil {
			file.Name = r.Name(path)
		}
		r.paths.Store(file, path)
		return file
	})
}

// PathOf returns the path of a file that Read returned. For an assembled file it is that of the
// file from which it starts, and otherwise "".
func (r *Repo) PathOf(file *source.File) string {
	origin := source.Span{File: file, End: len(file.Data)}.Origin()
	path, found := r.paths.Load(origin.File)
	if !found {
		return ""
	}
	return path.(string)
}

// Plans offers a file to every reader. A reader calls it for a text that it finds inside its own file.
func (r *Repo) Plans(file *source.File) []Plan {
	var plans []Plan
	for _, read := range r.Readers {
		plans = append(plans, read(r, file)...)
	}
	return plans
}
