package project

import (
	"io/fs"
	"path"

	"ctrdlint/internal/nodefs"
	"ctrdlint/merge"
)

type lstatResult struct {
	info fs.FileInfo
	err  error
}

// lookAhead makes, on all cores, the lookups that tell the form of each path, since paths are
// then loaded one by one.
func (w *Workspace) lookAhead(paths []string) {
	rootFile := merge.DefaultConfig[1:]
	names := []string{".", SettingsFile, ".git", path.Dir(path.Dir(rootFile)), path.Dir(rootFile), rootFile}
	files := make([]string, len(paths)*len(names))
	results := make([]lstatResult, len(files))
	inParallel(len(paths), func(i int) bool {
		dir, at := w.abs(paths[i]), i*len(names)
		for _, name := range names {
			files[at] = nodefs.Join(dir, name)
			results[at].info, results[at].err = w.lstat(files[at])
			at++
		}
		return true
	})
	w.known = make(map[string]lstatResult, len(files))
	for i, file := range files {
		w.known[file] = results[i]
	}
}
