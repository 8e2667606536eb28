package diff

import (
	"context"
	"errors"

	"ctrdlint/internal/check"
	"ctrdlint/internal/discover"
	"ctrdlint/internal/snapshot"
)

// Base is the merge base of a ref and HEAD, with the targets that it has by its own settings.
type Base struct {
	*discover.Set
	// Problem says why the base cannot be read, so that everything counts as new. It is nil otherwise.
	Problem error
}

// LoadBase finds the targets at some paths of a commit. It never fails, since that would block the very
// change that fixes the base.
func LoadBase(ctx context.Context, files *snapshot.Snapshot, paths []string, options discover.Options) *Base {
	set, err := discover.Load(ctx, files, paths, options)
	switch {
	case err == nil:
		return &Base{Set: set}
	case errors.Is(err, discover.ErrNothingToCheck):
		return &Base{Set: discover.Empty(files)}
	default:
		return &Base{Set: discover.Empty(files), Problem: err}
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
