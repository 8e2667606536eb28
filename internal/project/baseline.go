package project

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"ctrdlint/lint"
	"ctrdlint/merge/source"
)

const (
	defaultBaseline = ".ctrdlint-baseline.toml"
	maxBaselineSize = 2 << 20
)

// baselineFile is the stored format. Its keys must keep their meaning.
type baselineFile struct {
	Version  int             `toml:"version"`
	Findings []baselineEntry `toml:"finding"`
}

// baselineEntry accepts the findings of one identity. It holds no line, so lines may move.
type baselineEntry struct {
	Rule string `toml:"rule"`
	// File is relative to the baseline's directory.
	File    string `toml:"file"`
	Subject string `toml:"subject,omitempty"`
	// Severity is the worst, and Count the number of places, that is accepted.
	Severity string `toml:"severity"`
	Count    int    `toml:"count"`
	// Targets, if any, are the only ones on which it is accepted.
	Targets list `toml:"targets,omitempty"`

	span source.Span
}

func (e baselineEntry) identity() lint.Identity {
	return lint.Identity{Rule: e.Rule, File: e.File, Subject: e.Subject}
}

func (e baselineEntry) accepts(finding lint.Finding) bool {
	worst, _ := ParseSeverity(e.Severity)
	isOther := func(target string) bool { _, listed := slices.BinarySearch(e.Targets, target); return !listed }
	return finding.Severity <= worst && (len(e.Targets) == 0 || !slices.ContainsFunc(finding.Targets, isOther))
}

// baseline is a list of findings that were there first, and do not fail a check.
type baseline struct {
	baselineFile
	ws       *Workspace
	path     string
	settings *settings
	entries  map[lint.Identity]baselineEntry
}

// baselines reads those that the flag or the settings name, or that have the usual name.
// One that is about to be written need not exist.
func (p *Project) baselines(forWriting bool) ([]*baseline, error) {
	var found []*baseline
	for _, s := range p.scopes {
		file, top := s.abs(cmp.Or(s.Baseline, defaultBaseline)), s.top
		if typed := p.options.Baseline; typed != "" {
			dir, _, err := p.ws.locate(path.Dir(typed))
			if err != nil {
				return nil, fmt.Errorf("baseline: %w", err)
			}
			file, top = path.Join(dir, path.Base(typed)), "/"
		}
		if slices.ContainsFunc(found, func(b *baseline) bool { return b.path == file }) {
			continue
		}
		b := &baseline{ws: p.ws, path: file, settings: s}
		named := cmp.Or(p.options.Baseline, s.Baseline) != "" && !forWriting && p.ws.snapshot == nil
		if err := b.read(top); err != nil && (named || !errors.Is(err, fs.ErrNotExist)) {
			return nil, fmt.Errorf("baseline: %w", err)
		}
		found = append(found, b)
	}
	return found, nil
}

func (b *baseline) read(top string) error {
	dir, _, err := b.ws.locateIn(top, path.Dir(b.path))
	if err != nil {
		return err
	}
	b.path = path.Join(dir, path.Base(b.path))
	file, err := b.ws.read(b.path, maxBaselineSize)
	if err != nil {
		return err
	}
	keys, err := decode(file, &b.baselineFile)
	if err != nil {
		return err
	}
	if b.Version == 0 {
		return errors.New(file.Name + ": has no `version`, so it is no baseline")
	}
	b.entries = map[lint.Identity]baselineEntry{}
	for i, each := range b.Findings {
		slices.Sort(each.Targets)
		b.entries[each.identity()] = each
		b.Findings[i].span = keys.Get("finding").Items[i].Span
		if _, ok := ParseSeverity(each.Severity); !ok && each.Severity != "" {
			return errorAt(b.Findings[i].span, "%w", unknownName("severity", each.Severity, []string{"error", "warning", "note"}))
		}
		if each.Rule == "" || each.File == "" || each.Severity == "" || each.Count < 1 {
			return errorAt(b.Findings[i].span, "a finding needs a `rule`, a `file`, a `severity` and a `count`")
		}
	}
	return nil
}

func (b *baseline) identify(finding lint.Finding) lint.Identity {
	identity := finding.Identity()
	identity.File = strings.ToValidUTF8(relativeTo(path.Dir(b.path), path.Join(b.ws.dir, identity.File)), "?")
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
		if entry.accepts(finding) && (offsets[finding.Span.Start] || len(offsets) < entry.Count) {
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
	entries, seen, worst := map[lint.Identity]baselineEntry{}, places{}, map[lint.Identity]lint.Severity{}
	for _, each := range b.Findings {
		if !b.settings.whole {
			entries[each.identity()] = each
			worst[each.identity()], _ = ParseSeverity(each.Severity)
		}
	}
	for _, finding := range findings {
		id := b.identify(finding)
		seen.add(id, finding.Span.Start)
		worst[id] = max(worst[id], finding.Severity)
		targets := entries[id].Targets
		// A line of the settings or of a manifest is about every node, and one failing must not excuse the rest.
		if finding.Span.File.Path == "" && len(b.settings.Targets) > 0 {
			targets = append(targets, finding.Targets...)
		}
		entries[id] = baselineEntry{
			Rule: id.Rule, File: id.File, Subject: id.Subject,
			Severity: worst[id].String(), Count: max(entries[id].Count, len(seen[id])), Targets: targets,
		}
	}
	for id, each := range entries {
		each.Targets = slices.Compact(slices.Sorted(slices.Values(each.Targets)))
		entries[id] = each
	}
	b.Version = formatVersion
	b.Findings = slices.SortedFunc(maps.Values(entries), func(x, y baselineEntry) int {
		return cmp.Or(strings.Compare(x.File, y.File), strings.Compare(x.Rule, y.Rule), strings.Compare(x.Subject, y.Subject))
	})
}

// write replaces the file in one step, so that a failure leaves the old one whole.
func (b *baseline) write() error {
	text := bytes.NewBufferString("# Findings that `ctrdlint check` accepts. Rewrite it with `ctrdlint check --write-baseline`.\n")
	encoder := toml.NewEncoder(text)
	encoder.Indent = ""
	if err := encoder.Encode(b.baselineFile); err != nil {
		return err
	}
	if text.Len() > maxBaselineSize {
		return fmt.Errorf("%s: would be larger than the limit of %d MiB; ignore a rule instead", b.ws.name(b.path), maxBaselineSize>>20)
	}
	if _, err := decode(&source.File{Name: b.ws.name(b.path), Data: text.Bytes()}, &baselineFile{}); err != nil {
		return fmt.Errorf("the baseline could not be read back, so it was not written: %w", err)
	}
	temporary := fmt.Sprintf("%s.%d", b.path, os.Getpid())
	err := createFile(temporary, text.Bytes())
	if err == nil {
		if err = os.Rename(temporary, b.path); err != nil {
			_ = os.Remove(temporary)
		}
	}
	if err != nil {
		return b.ws.named(b.path, err)
	}
	return nil
}

// createFile writes a new file, and fails if anything is at its path.
func createFile(name string, data []byte) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(name)
	}
	return err
}

// ParseSeverity reads "error", "warning" or "note".
func ParseSeverity(name string) (lint.Severity, bool) {
	for severity := lint.Note; severity <= lint.Error; severity++ {
		if severity.String() == name {
			return severity, true
		}
	}
	return 0, false
}
