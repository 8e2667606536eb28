package discover

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"ctrdlint/internal/policy"
	"ctrdlint/internal/reference"
	"ctrdlint/internal/settings"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/lint"
)

// applyPolicies gives each target the policies that name it. Those of a folder's settings also hold in the
// folders below it that have their own.
func (l *loader) applyPolicies() error {
	for _, s := range l.Scopes {
		for i := range s.Policies {
			parsed, err := parsePolicy(&s.Policies[i])
			if err != nil {
				return err
			}
			if err := l.apply(s, parsed); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *loader) apply(s *Scope, parsed *policy.Policy) error {
	unused := slices.Clone(parsed.Targets)
	for _, t := range l.Targets {
		if !strings.HasPrefix(t.Scope.Dir+"/", strings.TrimSuffix(s.Dir, "/")+"/") {
			continue
		}
		means := func(name string) bool { return t.matches(name) }
		if len(parsed.Targets) == 0 || slices.ContainsFunc(parsed.Targets, means) {
			t.Policies = append(t.Policies, parsed)
		}
		unused = slices.DeleteFunc(unused, means)
	}
	// A misspelt name would pass every node.
	if len(unused) > 0 && s.Whole && !l.ws.IsCommit() {
		return settings.ErrorAt(parsed.At("targets"), "policy %q: %w", parsed.Name, settings.UnknownName("target, host or group", unused[0], l.Names()))
	}
	return nil
}

// matches reports whether a name or a glob means the target, one of its hosts or one of its groups.
func (t *Target) matches(pattern string) bool {
	declared, _, _ := strings.Cut(t.ID, "#")
	names := append([]string{t.Name, t.ID, declared}, t.Hosts...)
	for _, own := range t.plans() {
		names = append(names, own.Groups...)
	}
	return t.isOfHostOrGroup(pattern) ||
		slices.ContainsFunc(names, func(name string) bool { return doublestar.MatchUnvalidated(pattern, name) })
}

func parsePolicy(written *settings.Policy) (*policy.Policy, error) {
	var asked lint.Target
	if err := apply(&settings.Node{RequireHandlers: written.RequireHandlers, Keys: written.Keys}, &asked); err != nil {
		return nil, err
	}
	parsed := &policy.Policy{Policy: written, Expected: asked.Expected, Handlers: asked.RequiredHandlers}
	for _, name := range written.Forbid {
		key, ok := tomldoc.ParseKey(name)
		if !ok || !strings.Contains(key.Last(), "*") && len(reference.Find(key.Last())) == 0 {
			return nil, settings.ErrorAt(written.At("forbid"), "policy %q forbids %q, which is no key of containerd's", written.Name, name)
		}
		parsed.Forbidden = append(parsed.Forbidden, key)
	}
	return parsed, nil
}
