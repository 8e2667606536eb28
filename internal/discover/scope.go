package discover

import (
	"maps"
	"path"
	"slices"

	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/settings"
)

// Scope is a settings file, and how much of what it describes a run takes in.
type Scope struct {
	*settings.Settings
	// Whole says that the run checks all that the settings describe, as they describe it.
	Whole bool
	// asDeclared says that no flag changes the targets or their releases.
	asDeclared bool
}

// bareScope is the scope of a directory without a settings file.
func bareScope(dir string) *Scope { return &Scope{Settings: &settings.Settings{Dir: dir, Top: dir}} }

// IsNarrowed reports whether the run leaves out a target or release that a file's comments may be for.
func (s *Scope) IsNarrowed() bool { return !s.Whole && (len(s.Targets) > 0 || !s.asDeclared) }

// scopeOf returns the nearest settings at or above dir, in its repository.
func (l *loader) scopeOf(dir string) (*Scope, error) {
	if found, ok := l.scopes[dir]; ok {
		return found, nil
	}
	found := bareScope(l.ws.Dir())
	var err error
	_, absent := l.ws.Lstat(path.Join(dir, settings.FileName))
	switch {
	case l.options.Collected:
	case absent == nil:
		if found.Settings, err = settings.Read(l.ws, dir); err != nil {
			return nil, err
		}
	case l.ws.IsRepository(dir):
		found = bareScope(dir)
	case dir != "/":
		l.scopes[dir], err = l.scopeOf(path.Dir(dir))
		return l.scopes[dir], err
	}
	found.asDeclared = l.isAsDeclared(found)
	l.scopes[dir] = found
	return found, nil
}

// isAsDeclared reports whether the flags leave the targets as the settings describe them.
func (l *loader) isAsDeclared(s *Scope) bool {
	pins := s.IsPinned() || slices.ContainsFunc(s.Targets, func(t settings.Target) bool { return t.IsPinned() })
	return len(l.options.Targets)+len(l.options.With)+len(l.options.Without) == 0 &&
		(len(l.options.Releases) == 0 || !pins)
}

// targetsBelow returns the declared targets that take files from a directory.
func (s *Scope) targetsBelow(dir string) []settings.Target {
	inDir := func(written string) bool { _, ok := nodefs.Below(dir, s.Abs(written)); return ok && written != "" }
	return slices.DeleteFunc(slices.Clone(s.Targets), func(target settings.Target) bool {
		for _, written := range target.Files {
			if inDir(written) {
				return false
			}
		}
		return !inDir(target.Path) && !slices.ContainsFunc(target.Layers, inDir)
	})
}

// pathSet holds absolute paths, each of which stands for all that lies below it too.
type pathSet map[string]bool

func (p pathSet) cover(file string) bool {
	for ; file != "/" && len(p) > 0; file = path.Dir(file) {
		if p[file] {
			return true
		}
	}
	return p["/"]
}

// declaredPaths returns the files and directories from which the declared targets are made.
func (s *Scope) declaredPaths() pathSet {
	paths := pathSet{}
	for _, declared := range s.Targets {
		files := slices.Collect(maps.Values(declared.Files))
		for _, written := range slices.Concat([]string{declared.Path}, declared.Layers, files) {
			if written != "" {
				paths[s.Abs(written)] = true
			}
		}
	}
	return paths
}
