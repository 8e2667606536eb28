// Package settings holds the two formats that users store: .ctrdlint.toml and the baseline.
package settings

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/snapshot"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge/source"
)

// FileName is the name of a repository's settings.
const FileName = ".ctrdlint.toml"

// settingsFile is the stored format. Its keys must keep their meaning.
type settingsFile struct {
	Version int `toml:"version"`
	Node
	Exclude  list              `toml:"exclude"`
	Baseline string            `toml:"baseline"`
	Targets  []Target          `toml:"target"`
	Owners   map[string]list   `toml:"owners"`
	Severity map[string]string `toml:"severity"`
	Ignores  []Ignore          `toml:"ignore"`
	Policies []Policy          `toml:"policy"`
}

// Node may stand in a target, or at the top for every target.
type Node struct {
	Containerd      list           `toml:"containerd"`
	Pin             Pin            `toml:"containerd_pin"`
	Config          string         `toml:"config"`
	Kubernetes      string         `toml:"kubernetes"`
	Kernel          string         `toml:"kernel"`
	Manifests       list           `toml:"manifests"`
	Complete        bool           `toml:"complete"`
	Provided        list           `toml:"provided"`
	RequireHandlers list           `toml:"require_handlers"`
	Vars            list           `toml:"vars"`
	Writers         list           `toml:"writers"`
	Distribution    string         `toml:"distribution"`
	Expect          map[string]any `toml:"expect"`

	// Keys has the places of the table's keys; nil without a settings file.
	Keys *tomldoc.Node `toml:"-"`
}

// Pin says where the repository names its containerd release.
type Pin struct {
	File    string `toml:"file"`
	Pattern string `toml:"pattern"`
}

// Target is a node that the settings declare.
type Target struct {
	Name    string            `toml:"name"`
	Path    string            `toml:"path"`
	Layers  list              `toml:"layers"`
	Files   map[string]string `toml:"files"`
	Without list              `toml:"without"`
	Node
}

// Policy is an organisation's own rule for some targets, or for all.
type Policy struct {
	Name    string `toml:"name"`
	Targets list   `toml:"targets"`

	SecurePulls     bool           `toml:"secure_pulls"`
	PullHosts       list           `toml:"pull_hosts"`
	Forbid          list           `toml:"forbid"`
	Expect          map[string]any `toml:"expect"`
	RequireHandlers list           `toml:"require_handlers"`

	Keys *tomldoc.Node `toml:"-"`
}

// At returns the place of a key in the policy's table, or else of the table.
func (p *Policy) At(names ...string) source.Span { return (&Node{Keys: p.Keys}).At(names...) }

func (p *Policy) validate() error {
	switch {
	case strings.TrimSpace(p.Name) == "":
		return ErrorAt(p.At(), "a policy needs a name")
	case !p.SecurePulls && p.Keys.Entry("pull_hosts") == nil && len(p.Forbid)+len(p.Expect)+len(p.RequireHandlers) == 0:
		return ErrorAt(p.At(), "policy %q asks for nothing: give it `secure_pulls`, `pull_hosts`, `forbid`, `expect` or `require_handlers`", p.Name)
	}
	return cmp.Or(validatePatterns(p.At("pull_hosts"), p.PullHosts), validatePatterns(p.At("targets"), p.Targets))
}

// Ignore silences some findings of a rule.
type Ignore struct {
	Rule    string `toml:"rule"`
	Reason  string `toml:"reason"`
	Files   list   `toml:"files"`
	Targets list   `toml:"targets"`
	Subject string `toml:"subject"`

	Span source.Span `toml:"-"`
}

// Settings are what a repository says about its targets. They are empty if it has no settings file.
type Settings struct {
	settingsFile
	// Dir is where the paths in the settings start, and Top the directory that they may not leave.
	Dir, Top string
}

// At returns the place of a key in the table, or else of the table.
func (n *Node) At(names ...string) source.Span {
	for ; len(names) > 0; names = names[:len(names)-1] {
		if member := n.Keys.Get(names[:len(names)-1]...).Entry(names[len(names)-1]); member != nil {
			return member.Span
		}
	}
	if n.Keys == nil {
		return source.Span{}
	}
	return n.Keys.Span
}

// Read returns the settings that lie in a directory.
func Read(w *snapshot.Snapshot, dir string) (*Settings, error) {
	s := &Settings{Dir: dir, Top: dir}
	if top, ok := w.RepositoryOf(dir); ok {
		s.Top = top
	}
	file, err := s.Read(w, FileName, nodefs.MaxFileSize)
	if err != nil {
		return nil, err
	}
	if s.Keys, err = decode(file, &s.settingsFile); err != nil {
		return nil, err
	}
	for i := range s.Targets {
		s.Targets[i].Keys = s.Keys.Get("target").Items[i]
	}
	for i := range s.Ignores {
		s.Ignores[i].Span = s.Keys.Get("ignore").Items[i].Span
	}
	for i := range s.Policies {
		s.Policies[i].Keys = s.Keys.Get("policy").Items[i]
		if err := s.Policies[i].validate(); err != nil {
			return nil, err
		}
	}
	return s, s.validate()
}

// Abs returns the file that a path in the settings names.
func (s *Settings) Abs(written string) string { return nodefs.Absolute(s.Dir, written) }

// Read returns a file that the settings name.
func (s *Settings) Read(w *snapshot.Snapshot, written string, limit int) (*source.File, error) {
	file, _, err := w.LocateIn(s.Top, s.Abs(written))
	if err != nil {
		return nil, err
	}
	return w.Read(file, limit)
}

func (s *Settings) validate() error {
	if err := validatePatterns(s.At("exclude"), s.Exclude); err != nil {
		return err
	}
	for _, owner := range EntriesOf(s.Keys.Get("owners")) {
		if err := validatePatterns(owner.Span, s.Owners[owner.Name]); err != nil {
			return err
		}
	}
	names := map[string]bool{}
	for _, target := range s.Targets {
		switch {
		case target.Name == "":
			return ErrorAt(target.At(), "a target needs a name")
		case names[target.Name]:
			return ErrorAt(target.At("name"), "there is already a target named %q", target.Name)
		case target.Path == "" && len(target.Layers)+len(target.Files) == 0:
			return ErrorAt(target.At(), "target %q needs `path`, `layers` or `files`", target.Name)
		}
		names[target.Name] = true
	}
	for _, ignore := range s.Ignores {
		if ignore.Rule == "" || strings.TrimSpace(ignore.Reason) == "" {
			return ErrorAt(ignore.Span, "an ignore needs a `rule` and a `reason`")
		}
		if err := validatePatterns(ignore.Span, ignore.Files); err != nil {
			return err
		}
	}
	return nil
}

// EntriesOf returns the members of a table, which may be nil.
func EntriesOf(table *tomldoc.Node) []*tomldoc.Entry {
	if table == nil {
		return nil
	}
	return table.Entries
}

func validatePatterns(span source.Span, patterns []string) error {
	for _, pattern := range patterns {
		if !doublestar.ValidatePattern(pattern) {
			return ErrorAt(span, "%q is not a valid glob", pattern)
		}
	}
	return nil
}

// Matches reports whether a glob of the settings takes in a file, or a directory above it. One that
// starts with a slash is matched with the file's node path, any other with its path in the repository.
func (s *Settings) Matches(pattern, file, nodePath string) bool {
	name := nodePath
	if !path.IsAbs(pattern) {
		name = nodefs.Relative(s.Dir, file)
	}
	return name != "" && doublestar.MatchUnvalidated(path.Join(pattern, "**"), name)
}

// Excludes reports whether discovery is to leave a file alone.
func (s *Settings) Excludes(file string) bool {
	return slices.ContainsFunc(s.Exclude, func(pattern string) bool { return s.Matches(pattern, file, "") })
}

// OwnerOf returns the owner with the longest glob that takes in a file.
func (s *Settings) OwnerOf(w *snapshot.Snapshot, file *source.File) string {
	found, longest := "", 0
	for _, owner := range EntriesOf(s.Keys.Get("owners")) {
		for _, pattern := range s.Owners[owner.Name] {
			if len(pattern) >= longest && s.Matches(pattern, path.Join(w.Dir(), file.Name), file.Path) {
				found, longest = owner.Name, len(pattern)
			}
		}
	}
	return found
}

// IsPinned reports whether the table names a release.
func (n *Node) IsPinned() bool {
	return len(n.Containerd) > 0 || n.Keys.Entry("containerd_pin") != nil
}
