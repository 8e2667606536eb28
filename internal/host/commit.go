package host

import (
	"context"
	"errors"
	"path"
	"slices"
	"sync"

	"ctrdlint/internal/host/gitfs"
	"ctrdlint/internal/snapshot"
)

// MergeBase returns the commit at which the current branch left a ref, in the repository that holds the first
// of some paths. Git works on it while the caller goes on, who must call done.
func MergeBase(
	ctx context.Context, files *snapshot.Snapshot, ref string, paths []string,
) (base *snapshot.Commit, done func(), err error) {
	if slices.ContainsFunc(paths, snapshot.IsStream) {
		return nil, nil, errors.New("--base needs a PATH in a git checkout, not standard input")
	}
	dir := folderOf(files, paths)
	var commit *gitfs.Base
	var edits map[string][]byte
	var onlyEdits bool
	var asking sync.WaitGroup
	var failure error
	asking.Go(func() {
		if commit, failure = gitfs.FindBase(ctx, dir, ref); failure == nil {
			edits, onlyEdits = commit.Edits(ctx)
		}
	})
	base = &snapshot.Commit{
		Edits: func() (map[string][]byte, bool) {
			asking.Wait()
			return edits, onlyEdits
		},
		Files: func() (*snapshot.Snapshot, error) {
			if asking.Wait(); failure != nil {
				return nil, failure
			}
			return files.AtCommit(commit.Top, commit), commit.List(ctx)
		},
	}
	return base, func() {
		if asking.Wait(); commit != nil {
			commit.Close()
		}
	}, nil
}

// folderOf returns the nearest existing folder of the first path.
func folderOf(files *snapshot.Snapshot, paths []string) string {
	if len(paths) == 0 {
		return files.Dir()
	}
	for folder := files.Abs(paths[0]); ; folder = path.Dir(folder) {
		resolved, mode, err := files.Locate(folder)
		if err == nil && mode.IsDir() || folder == "/" {
			return resolved
		}
	}
}
