package target

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/host"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/settings"
	"ctrdlint/internal/show"
)

// Of returns the project with other targets, such as patched copies of its own.
func (p *Set) Of(targets []*Target) *Set {
	copied := *p
	copied.Targets, copied.Unchecked = targets, nil
	return &copied
}

// Neighbours returns the targets that the settings declare and that the paths or flags left out or
// gave other releases. They may read the same files as the project's own.
func (p *Set) Neighbours() ([]*Target, error) {
	flagged, err := p.parseReleases(p.options.Releases)
	if err != nil {
		return nil, err
	}
	own := map[targetID]*Target{}
	for _, target := range p.Targets {
		own[targetID{target.Scope, target.Name}] = target
	}
	l := newLoader(p.ws, Options{ShowSecrets: p.options.ShowSecrets})
	for _, scope := range p.Scopes {
		left := slices.DeleteFunc(slices.Clone(scope.Targets), func(declared settings.Target) bool {
			return own[targetID{scope, declared.Name}] != nil && len(flagged) == 0
		})
		if err := l.loadDeclared(scope, left); err != nil {
			return nil, err
		}
	}
	l.chooseReleases()
	return slices.DeleteFunc(l.Targets, func(target *Target) bool {
		if target.Why != "" && len(flagged) > 0 {
			target.Releases = flagged
		}
		same := own[targetID{target.Scope, target.Name}]
		return same != nil && slices.Equal(same.Releases, target.Releases)
	}), nil
}

// Opened returns the node paths of the files that checks of the target have read so far.
func (t *Target) Opened() []string {
	opened := t.files.Opened()
	for i, name := range opened {
		opened[i] = path.Join("/", name)
	}
	return opened
}

// Borrows reports whether a file, named from the working directory, came in through --with.
func (p *Set) Borrows(name string) bool {
	return slices.ContainsFunc(p.options.With, func(pair string) bool {
		with, _, err := p.ws.Locate(pair[:max(0, strings.LastIndex(pair, "=/"))])
		_, inside := nodefs.Below(with, path.Join(p.ws.Dir(), name))
		return err == nil && inside
	})
}

// Only returns the set with one target.
func (p *Set) Only(t *Target) *Set { return p.Of([]*Target{t}) }

// One returns the target for a command that takes only one: the only one, the directory that was
// searched if that is a node itself, or the only one that is stored.
func (p *Set) One() (*Target, error) {
	if len(p.Targets)+len(p.Unchecked) == 0 {
		return nil, errNoConfig
	}
	if len(p.Targets) == 0 {
		first := p.Unchecked[0]
		return nil, fmt.Errorf("%w: %s was not read, because %s", ErrNothingToCheck, first.Span, first.Why)
	}
	for _, isPreferred := range []func(*Target) bool{
		func(*Target) bool { return true },
		func(t *Target) bool { return t.at.isTop },
		func(t *Target) bool { return t.at.found && t.found == nil },
	} {
		preferred := slices.DeleteFunc(slices.Clone(p.Targets), func(t *Target) bool { return !isPreferred(t) })
		if len(preferred) == 1 {
			return preferred[0], nil
		}
	}
	return nil, fmt.Errorf("there are %d targets; choose one with --target: %s", len(p.Targets), show.ListUpTo(p.Names(), 10))
}

// Names returns those of the targets.
func (p *Set) Names() []string {
	names := make([]string, len(p.Targets))
	for i, t := range p.Targets {
		names[i] = t.Name
	}
	return names
}

// WithoutTargets returns the set with only the files that were not understood.
func (p *Set) WithoutTargets() *Set {
	copied := *p
	copied.Targets = nil
	return &copied
}

// Empty returns a set with no targets.
func Empty(ws *host.Workspace) *Set { return &Set{ws: ws} }
