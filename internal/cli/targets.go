package cli

import (
	"context"
	"errors"

	"ctrdlint/internal/diff"
	"ctrdlint/internal/discover"
	"ctrdlint/internal/host"
	"ctrdlint/internal/settings"
	"ctrdlint/internal/snapshot"
	"ctrdlint/merge"
	"ctrdlint/merge/release"
)

const howToPin = "pin it with --containerd, or `containerd` in " + settings.FileName

func (a *app) workspace() (*snapshot.Snapshot, error) {
	var err error
	if a.ws == nil {
		a.ws, err = host.New(a.stdin)
	}
	return a.ws, err
}

// load returns all the targets at some paths, or in the working directory.
func (a *app) load(paths ...string) (*discover.Set, error) {
	ws, err := a.workspace()
	if err != nil {
		return nil, err
	}
	found, err := discover.Load(ws, paths, a.options)
	if err != nil {
		return nil, err
	}
	for _, notice := range found.Notices {
		a.notef("%s", notice)
	}
	return found, nil
}

// one returns the only target at some paths, and the newest of its releases.
func (a *app) one(paths ...string) (*discover.Target, release.Release, error) {
	found, err := a.load(paths...)
	if err != nil {
		return nil, release.Release{}, err
	}
	target, err := found.One()
	if err != nil {
		return nil, release.Release{}, err
	}
	if len(found.Targets) > 1 {
		a.notef("this is %s, one of %d targets; choose another with --target", target.Name, len(found.Targets))
	}
	if len(a.options.Releases) > 1 && len(target.Releases) > 1 {
		return nil, release.Release{}, errors.New("this command takes one --containerd release")
	}
	return target, a.newest(target), nil
}

// simulate replays the target and release that one returns.
func (a *app) simulate(paths ...string) (*discover.Target, *merge.Result, error) {
	target, rel, err := a.one(paths...)
	if err != nil {
		return nil, nil, err
	}
	target = target.As(target.Main(rel))
	result, err := merge.Simulate(target.Node, rel)
	return target, result, err
}

// newest returns the newest of a target's releases, and says so if there was a choice.
func (a *app) newest(t *discover.Target) release.Release {
	rel := t.Releases[len(t.Releases)-1]
	if t.Why != "" {
		a.notef("this is containerd %s, %s", rel, t.Why)
	} else if len(t.Releases) > 1 {
		a.notef("this is containerd %s, the newest that target %s names; choose another with --containerd", rel, t.Name)
	}
	return rel
}

// openBase loads the merge base of a ref and HEAD, which later loads then take into account.
func (a *app) openBase(ctx context.Context, ref string, paths []string) (*diff.Base, error) {
	ws, err := a.workspace()
	if err != nil {
		return nil, err
	}
	base, err := diff.OpenBase(ctx, ws, ref, paths, a.options)
	if err == nil {
		a.options.Base = base.Set
	}
	return base, err
}

func (a *app) closeBase(base *diff.Base) {
	base.Close()
	if base.Problem != nil {
		a.notef("everything counts as new, since the base cannot be read: %v", base.Problem)
	}
}
