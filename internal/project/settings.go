package project

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge/source"
)

// SettingsFile is the name of a repository's settings.
const SettingsFile = ".ctrdlint.toml"

// settingsFile is the stored format. Its keys must keep their meaning.
type settingsFile struct {
	Version int `toml:"version"`
	nodeSettings
	Exclude  list              `toml:"exclude"`
	Baseline string            `toml:"baseline"`
	Targets  []targetSettings  `toml:"target"`
	Owners   map[string]list   `toml:"owners"`
	Severity map[string]string `toml:"severity"`
	Ignores  []ignoreSettings  `toml:"ignore"`
}

// nodeSettings may stand in a target, or at the top for every target.
type nodeSettings struct {
	Containerd      list           `toml:"containerd"`
	Pin             pinSettings    `toml:"containerd_pin"`
	Config          string         `toml:"config"`
	Kubernetes      string         `toml:"kubernetes"`
	Kernel          string         `toml:"kernel"`
	Manifests       list           `toml:"manifests"`
	Complete        bool           `toml:"complete"`
	Provided        list           `toml:"provided"`
	RequireHandlers list           `toml:"require_handlers"`
	Expect          map[string]any `toml:"expect"`

	// keys has the places of the table's keys; nil without a settings file.
	keys *tomldoc.Node
}

type pinSettings struct {
	File    string `toml:"file"`
	Pattern string `toml:"pattern"`
}

type targetSettings struct {
	Name    string            `toml:"name"`
	Path    string            `toml:"path"`
	Layers  list              `toml:"layers"`
	Files   map[string]string `toml:"files"`
	Without list              `toml:"without"`
	nodeSettings
}

type ignoreSettings struct {
	Rule    string `toml:"rule"`
	Reason  string `toml:"reason"`
	Files   list   `toml:"files"`
	Targets list   `toml:"targets"`
	Subject string `toml:"subject"`

	span source.Span
}

// settings are what a repository says about its targets. They are empty if it has no settings file.
type settings struct {
	settingsFile
	// dir is where the paths in the settings start, and top the directory that they may not leave.
	dir, top string
	// whole says that the run checks all that the settings describe, as they describe it.
	whole bool
	// asDeclared says that no flag changes the targets or their releases.
	asDeclared bool
}

// narrowed reports whether the run leaves out a target or release that a file's comments may be for.
func (s *settings) narrowed() bool { return !s.whole && (len(s.Targets) > 0 || !s.asDeclared) }

// at returns the place of a key in the table, or else of the table.
func (n *nodeSettings) at(names ...string) source.Span {
	for ; len(names) > 0; names = names[:len(names)-1] {
		if member := n.keys.Get(names[:len(names)-1]...).Entry(names[len(names)-1]); member != nil {
			return member.Span
		}
	}
	if n.keys == nil {
		return source.Span{}
	}
	return n.keys.Span
}

// settingsFor returns the nearest settings at or above dir, in its repository.
func (l *loader) settingsFor(dir string) (*settings, error) {
	if found, ok := l.settings[dir]; ok {
		return found, nil
	}
	found := &settings{dir: l.ws.dir, top: l.ws.dir}
	var err error
	switch _, absent := l.ws.lstat(path.Join(dir, SettingsFile)); {
	case absent == nil:
		if found, err = l.ws.readSettings(dir); err != nil {
			return nil, err
		}
	case l.ws.isRepository(dir):
		found = &settings{dir: dir, top: dir}
	case dir != "/":
		l.settings[dir], err = l.settingsFor(path.Dir(dir))
		return l.settings[dir], err
	}
	found.asDeclared = l.isAsDeclared(found)
	l.settings[dir] = found
	return found, nil
}

func (w *Workspace) readSettings(dir string) (*settings, error) {
	s := &settings{dir: dir, top: dir}
	if top, ok := w.repositoryOf(dir); ok {
		s.top = top
	}
	file, err := s.read(w, SettingsFile, nodefs.MaxFileSize)
	if err != nil {
		return nil, err
	}
	if s.keys, err = decode(file, &s.settingsFile); err != nil {
		return nil, err
	}
	for i := range s.Targets {
		s.Targets[i].keys = s.keys.Get("target").Items[i]
	}
	for i := range s.Ignores {
		s.Ignores[i].span = s.keys.Get("ignore").Items[i].Span
	}
	return s, s.validate()
}

// abs returns the file that a path in the settings names.
func (s *settings) abs(written string) string { return absolute(s.dir, written) }

func (s *settings) read(w *Workspace, written string, limit int) (*source.File, error) {
	file, _, err := w.locateIn(s.top, s.abs(written))
	if err != nil {
		return nil, err
	}
	return w.read(file, limit)
}

func (s *settings) validate() error {
	if err := validatePatterns(s.at("exclude"), s.Exclude); err != nil {
		return err
	}
	for _, owner := range entriesOf(s.keys.Get("owners")) {
		if err := validatePatterns(owner.Span, s.Owners[owner.Name]); err != nil {
			return err
		}
	}
	names := map[string]bool{}
	for _, target := range s.Targets {
		switch {
		case target.Name == "":
			return errorAt(target.at(), "a target needs a name")
		case names[target.Name]:
			return errorAt(target.at("name"), "there is already a target named %q", target.Name)
		case target.Path == "" && len(target.Layers)+len(target.Files) == 0:
			return errorAt(target.at(), "target %q needs `path`, `layers` or `files`", target.Name)
		}
		names[target.Name] = true
	}
	for _, ignore := range s.Ignores {
		if ignore.Rule == "" || strings.TrimSpace(ignore.Reason) == "" {
			return errorAt(ignore.span, "an ignore needs a `rule` and a `reason`")
		}
		if err := validatePatterns(ignore.span, ignore.Files); err != nil {
			return err
		}
	}
	return nil
}

func entriesOf(table *tomldoc.Node) []*tomldoc.Entry {
	if table == nil {
		return nil
	}
	return table.Entries
}

func validatePatterns(span source.Span, patterns []string) error {
	for _, pattern := range patterns {
		if !doublestar.ValidatePattern(pattern) {
			return errorAt(span, "%q is not a valid glob", pattern)
		}
	}
	return nil
}

// matches reports whether a glob of the settings takes in a file, or a directory above it. One that
// starts with a slash is matched with the file's node path, any other with its path in the repository.
func (s *settings) matches(pattern, file, nodePath string) bool {
	name := nodePath
	if !path.IsAbs(pattern) {
		name = relativeTo(s.dir, file)
	}
	return name != "" && doublestar.MatchUnvalidated(path.Join(pattern, "**"), name)
}

func (s *settings) excludes(file string) bool {
	return slices.ContainsFunc(s.Exclude, func(pattern string) bool { return s.matches(pattern, file, "") })
}

// ownerOf returns the owner with the longest glob that takes in a file.
func (s *settings) ownerOf(w *Workspace, file *source.File) string {
	found, longest := "", 0
	for _, owner := range entriesOf(s.keys.Get("owners")) {
		for _, pattern := range s.Owners[owner.Name] {
			if len(pattern) >= longest && s.matches(pattern, path.Join(w.dir, file.Name), file.Path) {
				found, longest = owner.Name, len(pattern)
			}
		}
	}
	return found
}
