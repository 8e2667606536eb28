package discover

import (
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/settings"
)

// Neighbours returns the targets that the settings declare and that the paths or flags left out or
// gave other releases. They may read the same files as the set's own.
func (p *Set) Neighbours() ([]*Target, error) {
	flagged, err := p.parseReleases(p.options.Releases)
	if err != nil {
		return nil, err
	}
	own := map[targetID]*Target{}
	for _, target := range p.Targets {
		own[targetID{target.Scope, target.ID}] = target
	}
	l := newLoader(p.ctx, p.ws, Options{Cache: p.options.Cache, ShowSecrets: p.options.ShowSecrets})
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
		same := own[targetID{target.Scope, target.ID}]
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
