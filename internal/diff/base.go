package diff

import (
	"context"
	"errors"
	"fmt"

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

// check runs the rules on the base, and returns also the replays of each match. A target runs on the release of its
// counterpart unless both name theirs, since a change that adds or drops a pin upgrades nothing.
func (b *Base) check(matches []targetMatch, options check.Options) (*check.Result, [][]*check.Replay) {
	type run struct {
		target   *discover.Target
		releases string
	}
	set, runs := *b.Set, map[run]*discover.Target{}
	set.Targets = nil
	ran := make([]*discover.Target, len(matches))
	for i, match := range matches {
		t := match.before
		if t == nil {
			continue
		}
		if match.after != nil && (!t.Pinned || !match.after.Pinned) {
			t = t.On(match.after.Releases...)
		}
		id := run{match.before, fmt.Sprint(t.Releases)}
		if runs[id] == nil {
			runs[id], set.Targets = t, append(set.Targets, t)
		}
		ran[i] = runs[id]
	}
	options.KeepResults, options.Watch = true, nil
	checked, err := check.Run(&set, options)
	if err != nil {
		b.Problem, checked = err, &check.Result{}
	}
	byTarget, replays := replaysByTarget(checked), make([][]*check.Replay, len(matches))
	for i, t := range ran {
		replays[i] = byTarget[t]
	}
	return checked, replays
}

func replaysByTarget(checked *check.Result) map[*discover.Target][]*check.Replay {
	byTarget := map[*discover.Target][]*check.Replay{}
	for i, replay := range checked.Replays {
		byTarget[replay.Target] = append(byTarget[replay.Target], &checked.Replays[i])
	}
	return byTarget
}
