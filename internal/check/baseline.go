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
	"ctrdlint/internal/secret"
	"ctrdlint/internal/settings"
	"ctrdlint/internal/target"
	"ctrdlint/lint"
)

// accepts reports whether an entry has seen all that a finding says. Entries that name no
// releases come from before those were stored, and accept any loss, release and outcome.
func (b *baseline) accepts(entry settings.Accepted, finding lint.Finding) bool {
	seen := b.describe(finding)
	worst, _ := lint.ParseSeverity(entry.Severity)
	if finding.Severity > worst {
		return false
	}
	if len(entry.Lines) == 0 {
		return len(entry.Targets) == 0 || isSubset(finding.Targets, entry.Targets)
	}
	keepsOutcome := seen.Outcome == "" || seen.Outcome == entry.Outcome || entry.Outcome == lint.Exits.String()
	return keepsOutcome && isSubset(seen.Lines, entry.Lines) && isSubset(seen.Lost, entry.Lost) &&
		(len(entry.Targets) == 0 || isSubset(seen.Targets, entry.Targets))
}

// isSubset reports whether all names are in a sorted list.
func isSubset(names, sorted []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		_, listed := slices.BinarySearch(sorted, name)
		return !listed
	})
}

// describe returns the entry that accepts just one finding.
func (b *baseline) describe(finding lint.Finding) settings.Accepted {
	id := b.identify(finding)
	entry := settings.Accepted{Rule: id.Rule, File: id.File, Subject: id.Subject, Severity: finding.Severity.String(), Count: 1}
	if finding.Outcome != lint.OK {
		entry.Outcome = finding.Outcome.String()
	}
	for _, number := range finding.Releases {
		entry.Lines = append(entry.Lines, number[:strings.LastIndexByte(number, '.')])
	}
	for _, related := range finding.Related {
		if related.Lost != "" {
			entry.Lost = append(entry.Lost, storable(related.Lost))
		}
	}
	// Other targets are named after the path that was typed, which differs from run to run.
	entry.Targets = slices.DeleteFunc(slices.Clone(finding.Targets), func(name string) bool {
		declared, _, _ := strings.Cut(name, "#")
		return !b.declared[name] && !b.declared[declared]
	})
	return entry
}

// storable returns a name as a file that is committed may hold it.
func storable(name string) string { return secret.Text(strings.ToValidUTF8(name, "?")) }

// joined returns the entry that accepts what either of two does.
func joined(a, b settings.Accepted) settings.Accepted {
	union := func(x, y []string) []string { return slices.Compact(slices.Sorted(slices.Values(slices.Concat(x, y)))) }
	first, _ := lint.ParseSeverity(a.Severity)
	second, _ := lint.ParseSeverity(b.Severity)
	b.Severity, b.Count = max(first, second).String(), max(a.Count, b.Count)
	if a.Outcome == lint.Exits.String() || b.Outcome == "" {
		b.Outcome = a.Outcome
	}
	b.Targets, b.Lines, b.Lost = union(a.Targets, b.Targets), union(a.Lines, b.Lines), union(a.Lost, b.Lost)
	return b
}

// baseline is a list of findings that were there first, and do not fail a check.
type baseline struct {
	settings.Baseline
	ws    *host.Workspace
	path  string
	scope *target.Scope
	// declared has the names of the targets in the settings.
	declared map[string]bool
	entries  map[lint.Identity]settings.Accepted
}

// baselinesOf reads those that the flag or the settings name, or that have the usual name.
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
		b := &baseline{ws: p.Workspace(), path: file, scope: s, declared: map[string]bool{}}
		for _, t := range s.Targets {
			b.declared[t.Name] = true
		}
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
		each.Subject = storable(each.Subject) // Older files hold secrets, and two subjects may differ only there.
		each.Count += b.entries[each.Identity()].Count
		b.entries[each.Identity()] = each
	}
	return nil
}

func (b *baseline) identify(finding lint.Finding) lint.Identity {
	identity := finding.Identity()
	identity.File = strings.ToValidUTF8(nodefs.Relative(path.Dir(b.path), path.Join(b.ws.Dir(), identity.File)), "?")
	identity.Subject = storable(identity.Subject)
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
		if b.accepts(entry, finding) && (offsets[finding.Span.Start] || len(offsets) < entry.Count) {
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
	entries, seen := map[lint.Identity]settings.Accepted{}, places{}
	if !b.scope.Whole {
		maps.Copy(entries, b.entries)
	}
	for _, finding := range findings {
		entry := b.describe(finding)
		id := entry.Identity()
		seen.add(id, finding.Span.Start)
		entry.Count = len(seen[id])
		kept, exists := entries[id]
		entries[id] = joined(kept, entry)
		if exists && len(kept.Lines) == 0 { // It may stand for releases and targets that this run left out.
			kept.Severity, kept.Count = entries[id].Severity, entries[id].Count
			if len(kept.Targets) > 0 {
				kept.Targets = entries[id].Targets
			}
			entries[id] = kept
		}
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
