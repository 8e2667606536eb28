package merge

import (
	"errors"
	"fmt"
	"sync"

	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/profile"
	"ctrdlint/merge/release"
	"ctrdlint/merge/source"
)

// simulation is the state of one replay.
type simulation struct {
	node    Node
	tree    *nodefs.Tree
	profile *profile.Profile
	result  *Result

	// top holds the merged keys outside [plugins], already decoded; plugins the merged tables as written.
	top, plugins *cell
	// replaced gathers, by plugin, what later tables took the place of.
	replaced *cell
	versions versions
}

// Simulate replays a release on a node's files. What containerd would refuse is in the result's
// Faults. An error means that there is no answer: a file cannot be read, or is past a limit.
func Simulate(node Node, rel release.Release) (*Result, error) {
	if node.FS == nil || rel == (release.Release{}) {
		return nil, errors.New("a simulation needs a file system and a release")
	}
	facts := nodefs.FactsOf(node.FS)
	result := &Result{Release: rel, RancherFork: facts.RancherFork, final: facts.Final}
	s := &simulation{
		node: node, tree: nodefs.New(node.FS), profile: result.profile(), result: result,
		top: newTable("", source.Span{}), plugins: newTable("plugins", source.Span{}),
		replaced: newTable("plugins", source.Span{}),
	}
	s.seedPlugins()
	if err := s.loadAll(); err != nil {
		return nil, err
	}
	result.Windows = s.isForWindows()
	s.profile = result.profile()
	s.settleVersion()
	s.checkNames()
	s.checkProxies()
	s.findDisabled()
	if s.has(profile.MigratesAfterMerging) && s.result.Version < s.profile.ConfigVersion {
		s.migratePlugins(s.plugins, s.isEnabled)
	}
	decoded := s.decodePlugins()
	config, flagWrites := s.applyFlags(s.assemble(decoded, false))
	s.result.Config = s.asStarted(config)
	s.settleWrites()
	s.result.Writes = append(s.result.Writes, flagWrites...)
	if err := s.findStrays(); err != nil {
		return nil, err
	}
	s.result.printed = sync.OnceValue(func() *Value { return s.asPrinted(decoded) })
	return s.result, nil
}

func (r *Result) profile() *profile.Profile {
	return profile.OfBuild(r.Release, profile.Build{Rancher: r.RancherFork, Windows: r.Windows})
}

func (s *simulation) has(behaviour profile.Range) bool { return behaviour.Contains(s.profile.Version) }

func (s *simulation) fault(kind FaultKind, span source.Span, format string, args ...any) *Fault {
	s.result.Faults = append(s.result.Faults, Fault{Kind: kind, Span: span, Message: fmt.Sprintf(format, args...)})
	return &s.result.Faults[len(s.result.Faults)-1]
}

func pluginKey(names ...string) Key { return Key{"plugins"}.Child(names...) }
