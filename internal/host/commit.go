package host

import (
	"context"
	"errors"
	"path"
	"slices"

	"ctrdlint/internal/host/gitfs"
	"ctrdlint/internal/snapshot"
)

// MergeBase returns the files as they were at the merge base of a ref and HEAD, in the repository that
// holds the first of some paths. The caller must call done.
func MergeBase(
	ctx context.Context, files *snapshot.Snapshot, ref string, paths []string,
) (base *snapshot.Snapshot, done func(), err error) {
	if slices.ContainsFunc(paths, snapshot.IsStream) {
		return nil, nil, errors.New("--base needs a PATH in a git checkout, not standard input")
	}
	commit, err := gitfs.OpenBase(ctx, folderOf(files, paths), ref)
	if err != nil {
		return nil, nil, err
	}
	return files.AtCommit(commit.Top, commit), commit.Close, nil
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
