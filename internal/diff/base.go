package diff

import (
	"context"
	"errors"
	"path"
	"slices"

	"ctrdlint/internal/check"
	"ctrdlint/internal/discover"
	"ctrdlint/internal/host/gitfs"
	"ctrdlint/internal/snapshot"
)

// Base is the merge base of a ref and HEAD, with the targets that it has by its own settings.
type Base struct {
	*discover.Set
	// Problem says why the base cannot be read, so that everything counts as new. It is nil otherwise.
	Problem error

	commit *gitfs.Base
}

// OpenBase loads the targets at some paths from the merge base of a ref and HEAD. The caller must close it.
func OpenBase(
	ctx context.Context, ws *snapshot.Snapshot, ref string, paths []string, options discover.Options,
) (*Base, error) {
	if slices.ContainsFunc(paths, snapshot.IsStream) {
		return nil, errors.New("--base needs a PATH in a git checkout, not standard input")
	}
	commit, err := gitfs.OpenBase(ctx, folderOf(ws, paths), ref)
	if err != nil {
		return nil, err
	}
	base := loadBase(ws.AtCommit(commit.Top, commit), paths, options)
	base.commit = commit
	return base, nil
}

// loadBase never fails, since that would block the very change that fixes the base.
func loadBase(snapshot *snapshot.Snapshot, paths []string, options discover.Options) *Base {
	set, err := discover.Load(snapshot, paths, options)
	switch {
	case err == nil:
		return &Base{Set: set}
	case errors.Is(err, discover.ErrNothingToCheck):
		return &Base{Set: discover.Empty(snapshot)}
	default:
		return &Base{Set: discover.Empty(snapshot), Problem: err}
	}
}

// Close ends the git processes.
func (b *Base) Close() { b.commit.Close() }

// folderOf returns the nearest existing folder of the first path, which decides the repository.
func folderOf(ws *snapshot.Snapshot, paths []string) string {
	if len(paths) == 0 {
		return ws.Dir()
	}
	for folder := ws.Abs(paths[0]); ; folder = path.Dir(folder) {
		resolved, mode, err := ws.Locate(folder)
		if err == nil && mode.IsDir() || folder == "/" {
			return resolved
		}
	}
}

func (b *Base) content(name string) []byte {
	file, err := b.Snapshot().ReadInput(name)
	if err != nil {
		return nil
	}
	return file.Data
}

// check runs the rules on the base. A target runs on the release of its counterpart unless both name
// theirs, since a change that adds or drops a pin upgrades nothing.
func (b *Base) check(matches []targetMatch, options check.Options) *check.Result {
	set := *b.Set
	set.Targets = nil
	for _, match := range matches {
		switch {
		case match.before == nil || match.after == nil:
		case match.before.Pinned && match.after.Pinned:
			set.Targets = append(set.Targets, match.before)
		default:
			set.Targets = append(set.Targets, match.before.On(match.after.Releases...))
		}
	}
	options.KeepResults, options.Watch = true, nil
	checked, err := check.Run(&set, options)
	if err != nil {
		b.Problem = err
		return &check.Result{}
	}
	return checked
}
