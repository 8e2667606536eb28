package cli

import (
	"errors"

	"ctrdlint/internal/discover"
	"ctrdlint/internal/engine"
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

// check runs the engine with the shared flags.
func (a *app) check(options engine.Options) (*engine.Result, error) {
	ws, err := a.workspace()
	if err != nil {
		return nil, err
	}
	options.Options, options.Progress = a.options, a.progress.count
	result, err := engine.Check(a.ctx, ws, options)
	if err != nil {
		return nil, err
	}
	for _, notice := range result.Notices {
		a.notef("%s", notice)
	}
	return result, nil
}

// checkAgainst is check beside the merge base of a ref and HEAD, unless the ref is empty. The caller must call done.
func (a *app) checkAgainst(ref string, options engine.Options) (result *engine.Result, done func(), err error) {
	if ref == "" {
		result, err = a.check(options)
		return result, func() {}, err
	}
	ws, err := a.workspace()
	if err != nil {
		return nil, nil, err
	}
	var closeGit func()
	if options.Before, closeGit, err = host.MergeBase(a.ctx, ws, ref, options.Paths); err != nil {
		return nil, nil, err
	}
	if result, err = a.check(options); err != nil {
		closeGit()
		return nil, nil, err
	}
	return result, func() {
		closeGit()
		if result.Base != nil && result.Base.Problem != nil {
			a.notef("everything counts as new, since the base cannot be read: %v", result.Base.Problem)
		}
	}, nil
}

// load returns all the targets at some paths, or in the working directory.
func (a *app) load(paths ...string) (*discover.Set, error) {
	result, err := a.check(engine.Options{Paths: paths})
	if err != nil {
		return nil, err
	}
	return result.Set, nil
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
	target = target.As(target.Main(rel).Running())
	result, err := merge.Simulate(target.Node, rel)
	return target, result, err
}

// newest returns the newest of a target's releases, and says so if there was a choice.
func (a *app) newest(t *discover.Target) release.Release {
	rel := t.Releases[len(t.Releases)-1]
	if t.Why != "" {
		a.notef("this is containerd %s, %s", rel, t.WhyWithAdvice())
	} else if len(t.Releases) > 1 {
		a.notef("this is containerd %s, the newest that target %s names; choose another with --containerd", rel, t.Name)
	}
	return rel
}
