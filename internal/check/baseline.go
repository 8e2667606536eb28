package check

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/host"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/settings"
	"ctrdlint/internal/target"
	"ctrdlint/lint"
)

func accepts(e settings.Accepted, finding lint.Finding) bool {
	worst, _ := lint.ParseSeverity(e.Severity)
	isOther := func(target string) bool { _, listed := slices.BinarySearch(e.Targets, target); return !listed }
	return finding.Severity <= worst && (len(e.Targets) == 0 || !slices.ContainsFunc(finding.Targets, isOther))
}

// baseline is a list of findings that were there first, and do not fail a check.
type baseline struct {
	settings.Baseline
	ws      *host.Workspace
	path    string
	Scope   *target.Scope
	entries map[lint.Identity]settings.Accepted
}

// baselines reads those that the flag or the settings name, or that have the usual name.
// One that is about to be written need not exist.
func baselinesOf(p *target.Set, typed string, forWriting bool) ([]*baseline, error) {
	var found []*baseline
	for _, s := range p.Scopes {
		file, top := s.Abs(cmp.Or(s.Baseline, settings.BaselineName)), s.Top
		if typed != "" {
			dir, _, err := p.Workspace().Locate(path.Dir(typed))
			if err != nil {
				return nil, fmt.Errorf("baseline: %w", err)
			}
			file, top = path.Join(dir, path.Base(typed)), "/"
		}
		if slices.ContainsFunc(found, func(b *baseline) bool { return b.path == file }) {
			continue
		}
		b := &baseline{ws: p.Workspace(), path: file, Scope: s}
		named := cmp.Or(typed, s.Baseline) != "" && !forWriting && !p.Workspace().IsSnapshot()
		if err := b.read(top); err != nil && (named || !errors.Is(err, fs.ErrNotExist)) {
			return nil, fmt.Errorf("baseline: %w", err)
		}
		found = append(found, b)
	}
	return found, nil
}

func (b *baseline) read(top string) error {
	dir, _, err := b.ws.LocateIn(top, path.Dir(b.path))
	if err != nil {
		return err
	}
	b.path = path.Join(dir, path.Base(b.path))
	if b.Baseline, err = settings.ReadBaseline(b.ws, b.path); err != nil {
		return err
	}
	b.entries = map[lint.Identity]settings.Accepted{}
	for _, each := range b.Findings {
		b.entries[each.Identity()] = each
	}
	return nil
}

func (b *baseline) identify(finding lint.Finding) lint.Identity {
	identity := finding.Identity()
	identity.File = strings.ToValidUTF8(nodefs.Relative(path.Dir(b.path), path.Join(b.ws.Dir(), identity.File)), "?")
	identity.Subject = strings.ToValidUTF8(identity.Subject, "?")
	return identity
}

// places has the offsets at which the findings of each identity stand. Releases that word
// one finding differently still count as one place.
type places map[lint.Identity]map[int]bool

func (p places) add(identity lint.Identity, offset int) {
	if p[identity] == nil {
		p[identity] = map[int]bool{}
	}
	p[identity][offset] = true
}

// split parts findings into those that are new and those that the baseline accepts, and says where those are.
func (b *baseline) split(findings []lint.Finding) (fresh, accepted []lint.Finding, taken places) {
	taken = places{}
	for _, finding := range findings {
		identity := b.identify(finding)
		entry, offsets := b.entries[identity], taken[identity]
		if accepts(entry, finding) && (offsets[finding.Span.Start] || len(offsets) < entry.Count) {
			taken.add(identity, finding.Span.Start)
			accepted = append(accepted, finding)
		} else {
			fresh = append(fresh, finding)
		}
	}
	return fresh, accepted, taken
}

// record makes the baseline accept some findings. After a check of only some targets or
// releases, it keeps the entries that it has for the others.
func (b *baseline) record(findings []lint.Finding) {
	entries, seen, worst := map[lint.Identity]settings.Accepted{}, places{}, map[lint.Identity]lint.Severity{}
	for _, each := range b.Findings {
		if !b.Scope.Whole {
			entries[each.Identity()] = each
			worst[each.Identity()], _ = lint.ParseSeverity(each.Severity)
		}
	}
	for _, finding := range findings {
		id := b.identify(finding)
		seen.add(id, finding.Span.Start)
		worst[id] = max(worst[id], finding.Severity)
		targets := entries[id].Targets
		// A line of the settings or of a manifest is about every node, and one failing must not excuse the rest.
		if finding.Span.File.Path == "" && len(b.Scope.Targets) > 0 {
			targets = append(targets, finding.Targets...)
		}
		entries[id] = settings.Accepted{
			Rule: id.Rule, File: id.File, Subject: id.Subject,
			Severity: worst[id].String(), Count: max(entries[id].Count, len(seen[id])), Targets: targets,
		}
	}
	for id, each := range entries {
		each.Targets = slices.Compact(slices.Sorted(slices.Values(each.Targets)))
		entries[id] = each
	}
	b.Version = settings.FormatVersion
	b.Findings = slices.SortedFunc(maps.Values(entries), func(x, y settings.Accepted) int {
		return cmp.Or(strings.Compare(x.File, y.File), strings.Compare(x.Rule, y.Rule), strings.Compare(x.Subject, y.Subject))
	})
}

func (b *baseline) write() error {
	data, err := b.Encode(b.ws.NameOf(b.path))
	if err != nil {
		return err
	}
	if err := host.Replace(b.path, data); err != nil {
		return b.ws.Named(b.path, err)
	}
	return nil
}
