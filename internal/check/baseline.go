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

	"ctrdlint/internal/discover"
	"ctrdlint/internal/host"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/secret"
	"ctrdlint/internal/settings"
	"ctrdlint/internal/show"
	"ctrdlint/internal/snapshot"
	"ctrdlint/lint"
)

// baseline is a list of findings that were there first, and do not fail a check.
type baseline struct {
	settings.Baseline
	set   *discover.Set
	ws    *snapshot.Snapshot
	path  string
	scope *discover.Scope
	// declared has the names of the targets in the settings.
	declared map[string]bool
	secrets  *secret.Set
	entries  map[lint.Identity]settings.Accepted
}

// baselinesOf reads those that the flag or the settings name, or that have the usual name.
// One that is about to be written need not exist.
func baselinesOf(set *discover.Set, typed string, forWriting bool) ([]*baseline, error) {
	var found []*baseline
	ws := set.Snapshot()
	for _, s := range set.Scopes {
		file, top := s.Abs(cmp.Or(s.Baseline, settings.BaselineName)), s.Top
		if typed != "" {
			dir, _, err := ws.Locate(path.Dir(typed))
			if err != nil {
				return nil, fmt.Errorf("baseline: %w", err)
			}
			file, top = path.Join(dir, path.Base(typed)), "/"
		}
		b := &baseline{set: set, ws: ws, path: file, scope: s, declared: map[string]bool{}, secrets: set.Secrets()}
		mustExist := cmp.Or(typed, s.Baseline) != "" && !forWriting && !ws.IsCommit()
		err := b.read(top)
		if err != nil && (mustExist || !errors.Is(err, fs.ErrNotExist)) {
			return nil, fmt.Errorf("baseline: %w", err)
		}
		at := slices.IndexFunc(found, func(other *baseline) bool { return other.path == b.path })
		if at < 0 {
			found = append(found, b)
		} else {
			b = found[at]
		}
		for _, t := range s.Targets {
			b.declared[t.Name] = true
		}
	}
	return found, nil
}

func (b *baseline) read(top string) error {
	dir, _, err := b.ws.LocateIn(top, path.Dir(b.path))
	if err != nil {
		return err
	}
	b.path = path.Join(dir, path.Base(b.path))
	b.Baseline, err = settings.ReadBaseline(b.ws, b.path)
	return err
}

// index prepares the entries for look-up. It must follow the replays, which find out what is secret.
func (b *baseline) index() {
	b.entries = map[lint.Identity]settings.Accepted{}
	for _, each := range b.Findings {
		each.Subject = b.storable(each.Subject) // Older files hold secrets, and two subjects may differ only there.
		each.Count += b.entries[each.Identity()].Count
		each.Lost = slices.Clone(each.Lost)
		for i, name := range each.Lost {
			each.Lost[i] = b.storable(name)
		}
		slices.Sort(each.Lost)
		b.entries[each.Identity()] = each
	}
}

func (b *baseline) identify(finding lint.Finding) lint.Identity {
	identity := finding.Identity()
	file := nodefs.Relative(path.Dir(b.path), path.Join(b.ws.Dir(), identity.File))
	identity.File = strings.ToValidUTF8(file, "?")
	identity.Subject = b.storable(identity.Subject)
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

// Accepted is a finding, and the entry of a baseline that accepts it.
type Accepted struct {
	Finding lint.Finding
	Entry   settings.Accepted
}

// split parts findings into those that are new and those that the baseline accepts, and says where those are.
func (b *baseline) split(findings []lint.Finding) (fresh []lint.Finding, accepted []Accepted, taken places) {
	taken = places{}
	for _, finding := range findings {
		entry, offset := b.entryFor(finding)
		offsets := taken[entry.Identity()]
		if b.accepts(entry, finding) && (offsets[offset] || len(offsets) < entry.Count) {
			taken.add(entry.Identity(), offset)
			accepted = append(accepted, Accepted{finding, entry})
		} else {
			fresh = append(fresh, finding)
		}
	}
	return fresh, accepted, taken
}

// entryFor returns the entry for a finding, which may be zero, and the finding's offset in the entry's file.
// An older entry names the template, where the finding may now stand on a variable's definition.
func (b *baseline) entryFor(finding lint.Finding) (entry settings.Accepted, offset int) {
	entry, found := b.entries[b.identify(finding)]
	if found {
		return entry, finding.Span.Start
	}
	for _, related := range finding.Related {
		finding.Span = related.Span
		entry, found = b.entries[b.identify(finding)]
		if found && len(entry.Lines) == 0 && related.Message == takesPart {
			return entry, related.Span.Start
		}
	}
	return settings.Accepted{}, 0
}

// apply takes the accepted findings out of a check, and adds a note for each entry whose finding is gone.
func (b *baseline) apply(checked *Result) {
	b.index()
	checked.baselines = append(checked.baselines, b)
	fresh, accepted, taken := b.split(checked.Findings)
	checked.Findings = fresh
	for _, each := range accepted {
		checked.ByBaseline = append(checked.ByBaseline, each.Finding)
	}
	for i := range checked.Replays {
		replay := &checked.Replays[i]
		replay.Findings, accepted, _ = b.split(replay.Findings)
		replay.Accepted = append(replay.Accepted, accepted...)
	}
	if !b.scope.Whole || checked.silencer.partial {
		return
	}
	stillThere := places{}
	for _, finding := range fresh {
		stillThere.add(b.identify(finding), finding.Span.Start)
	}
	for _, entry := range b.Findings {
		entry.Subject = b.storable(entry.Subject)
		id := entry.Identity()
		if taken[id] == nil && stillThere[id] == nil && checked.silencer.ranOn(entry.Lines) {
			checked.silencer.add(checked, b.scope, gone(entry))
		}
	}
}

func gone(entry settings.Accepted) lint.Finding {
	return lint.Finding{
		Rule: unusedSuppression.ID, Severity: lint.Note, Span: entry.Span,
		Subject: entry.Rule + " " + entry.File + " " + entry.Subject,
		Message: fmt.Sprintf("the baseline accepts a finding of %s in %s that is gone", entry.Rule, entry.File),
		Help:    "run `ctrdlint check --write-baseline`, so that it cannot come back unseen",
	}
}

// HasEntry reports whether one of the run's baselines has an entry that says the same as another run's.
func (r *Result) HasEntry(entry settings.Accepted) bool {
	return slices.ContainsFunc(r.baselines, func(b *baseline) bool { return b.entries[entry.Identity()].Equal(entry) })
}

// WriteBaseline records the findings of at least a severity as accepted, and returns the files' names.
// A folder with its own settings has its own baseline.
func WriteBaseline(set *discover.Set, options Options, least lint.Severity) (names string, accepted int, err error) {
	baselines, err := baselinesOf(set, options.Baseline, true)
	if err != nil {
		return "", 0, err
	}
	isElsewhere := func(b *baseline) bool { return b.scope.Top != baselines[0].scope.Top }
	if len(baselines) == 0 || len(baselines) > 1 && slices.ContainsFunc(baselines, isElsewhere) {
		return "", 0, errors.New("the paths belong to several repositories; name one file for them with --baseline")
	}
	// The findings stay unfolded, since each release has its own names for what is lost.
	checked, err := run(set, options)
	if err != nil {
		return "", 0, err
	}
	for _, b := range baselines {
		b.index()
	}
	findings := slices.DeleteFunc(checked.Findings, func(f lint.Finding) bool { return f.Severity < least || isBreach(f) })
	shares := map[*baseline][]lint.Finding{}
	for _, finding := range findings {
		nearest := nearestTo(set.Snapshot().Abs(finding.Identity().File), baselines)
		shares[nearest] = append(shares[nearest], finding)
	}
	// Where the release is only ctrdlint's choice, what is accepted on other lines stays so.
	var elsewhere []lint.Finding
	if slices.ContainsFunc(baselines, func(b *baseline) bool { return len(b.entries) > 0 }) {
		elsewhere = checked.silencer.onOtherSeries(options.Rules)
	}
	var written []string
	for i, b := range baselines {
		if i > 0 && len(shares[b]) == 0 && b.Version == 0 {
			continue
		}
		_, kept, _ := b.split(elsewhere)
		for _, each := range kept {
			if each.Finding.Severity >= least {
				shares[b] = append(shares[b], each.Finding)
			}
		}
		b.record(shares[b])
		if err := b.write(); err != nil {
			return "", 0, err
		}
		written = append(written, set.Snapshot().NameOf(b.path))
	}
	return show.List(written), len(lint.Fold(findings)), nil
}

// nearestTo returns the baseline whose settings lie nearest above a file, or else the first.
func nearestTo(file string, baselines []*baseline) *baseline {
	nearest, depth := baselines[0], 0
	for _, b := range baselines {
		_, isBelow := nodefs.Below(b.scope.Dir, file)
		if isBelow && len(b.scope.Dir) > depth {
			nearest, depth = b, len(b.scope.Dir)
		}
	}
	return nearest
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
		return cmp.Or(cmp.Compare(x.File, y.File), cmp.Compare(x.Rule, y.Rule), cmp.Compare(x.Subject, y.Subject))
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
