package discover

import (
	"path"
	"slices"
	"sync"

	"ctrdlint/internal/assemble"
	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/parallel"
	"ctrdlint/internal/recognize"
	"ctrdlint/internal/settings"
	"ctrdlint/internal/snapshot"
	"ctrdlint/merge/source"
)

// repository is the files around a target, in which its variables and its release are looked for.
type repository struct {
	*plan.Repo
	ws    *snapshot.Snapshot
	top   string
	files *nodefs.Stack
	// listing has the absolute paths of the files that git does not ignore.
	listing func() ([]string, error)
}

func (l *loader) newRepository(top string) *repository {
	ws := l.ws
	repo := &repository{ws: ws, top: top, files: nodefs.NewStack(ws.Layer(top))}
	repo.listing = sync.OnceValues(func() ([]string, error) { return ws.List(top) })
	repo.open(l.options.Cache, l.ctx.Done())
	return repo
}

func (r *repository) open(cache *plan.Cache, done <-chan struct{}) {
	r.Repo = assemble.NewRepo(r.files)
	r.Cache, r.Done = cache, done
	r.Name = func(inside string) string { return r.ws.NameOf(path.Join(r.top, inside)) }
	r.List = func() []string {
		files, _ := r.listing() // Discovery reports a folder that cannot be listed.
		paths := make([]string, len(files))
		for i, file := range files {
			paths[i] = r.inside(file)
		}
		return paths
	}
}

// inside returns an absolute path as the readers name it.
func (r *repository) inside(file string) string { return nodefs.Relative(r.top, file) }

// patched returns the repository with other contents in some files, named as reports name them.
func (r *repository) patched(contents map[string][]byte) *repository {
	byPath := map[string][]byte{}
	for name, data := range contents {
		if inside, ok := nodefs.Below(r.top, r.ws.Abs(name)); ok {
			byPath["/"+inside] = data
		}
	}
	copied := *r
	copied.files = r.files.Patched(byPath)
	copied.open(r.Cache, r.Done)
	return &copied
}

// repositoryOf returns the git work tree that holds a directory. Outside one it is the directory
// itself if that is searched, and otherwise the working directory, if that holds it.
func (l *loader) repositoryOf(dir string, searched bool) *repository {
	top, inGit := l.ws.RepositoryOf(dir)
	if !inGit {
		top = dir
		if _, ok := nodefs.Below(l.ws.Dir(), dir); ok && !searched && l.ws.Dir() != "/" {
			top = l.ws.Dir()
		}
	}
	if l.repos[top] == nil {
		l.repos[top] = l.newRepository(top)
	}
	return l.repos[top]
}

// mentioning is the files that name containerd in their path or text.
type mentioning struct {
	files []*source.File
	// tooLarge are those that cannot be read to their end.
	tooLarge []Skipped
}

// mentions searches a directory, less prose, tests, others' code, and the files that declared targets cover.
func (r *repository) mentions(dir string, declared pathSet) mentioning {
	search := func() (found mentioning) {
		paths := r.Below(r.inside(dir))
		files, isTooLarge := make([]*source.File, len(paths)), make([]bool, len(paths))
		parallel.For(len(paths), func(i int) bool {
			file := path.Join(r.top, paths[i])
			name := path.Base(file)
			if recognize.IsOpaque(name) || isOwnFile(name) || recognize.Ignored(nodefs.Relative(dir, file)) != "" || declared.cover(file) {
				return true
			}
			if recognize.IsRelevantPath(paths[i]) || r.ws.MayConfigure(file) {
				files[i] = r.Read(paths[i])
				// Discovery reports a stored config of that size itself.
				isTooLarge[i] = files[i] == nil && !mayBeConfig(name) && r.ws.MayConfigure(file)
			}
			return !r.IsCancelled()
		})
		for i, file := range files {
			if file != nil {
				found.files = append(found.files, file)
			} else if isTooLarge[i] {
				found.tooLarge = append(found.tooLarge, Skipped{r.Name(paths[i]), nodefs.ErrTooLarge.Error()})
			}
		}
		return found
	}
	if len(declared) > 0 {
		return search()
	}
	type mentionsIn string
	return plan.Memo(r.Repo, mentionsIn(dir), search)
}

// ignoredGenerators returns the files that plainly make a config, and that a search leaves out for where they lie.
func (r *repository) ignoredGenerators(dir string) []Skipped {
	paths := r.Below(r.inside(dir))
	ignored := parallel.Map(paths, func(inside string) Skipped {
		file := path.Join(r.top, inside)
		reason := recognize.Ignored(nodefs.Relative(dir, file))
		if reason == "" || recognize.IsOpaque(path.Base(file)) || mayBeConfig(path.Base(file)) || !r.ws.MayConfigure(file) {
			return Skipped{}
		}
		if read := r.Read(inside); read == nil || recognize.Generator(read).IsZero() {
			return Skipped{}
		}
		return Skipped{r.Name(inside), reason}
	})
	return slices.DeleteFunc(ignored, func(each Skipped) bool { return each == Skipped{} })
}

func isOwnFile(name string) bool { return name == settings.FileName || name == settings.BaselineName }
