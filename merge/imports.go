package merge

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge/source"
)

// loadAll works through the breadth-first queue of imports.
func (s *simulation) loadAll() error {
	queue := newQueue(s.node, s.tree)
	if err := queue.add([]string{cmp.Or(s.node.Config, DefaultConfig)}, source.Span{}); err != nil {
		return err
	}
	for next := range queue.all() {
		var imports *cell
		var err error
		if next.err != nil {
			s.missFile(next.File, next.err)
		} else if imports, err = s.load(next); err != nil {
			return err
		}
		for _, entry := range s.importsOf(next, imports) {
			if err := s.expand(next.File, &entry); err != nil {
				return err
			}
			if err := queue.add(entry.Matches, entry.Span); err != nil {
				return err
			}
		}
	}
	return nil
}

// importsOf returns the entries of a file's `imports`, or else the default ones where those are followed.
func (s *simulation) importsOf(file queued, written *cell) []Import {
	var entries []Import
	for pattern, span := range written.listed() {
		entries = append(entries, Import{Span: span, Written: pattern})
	}
	if written != nil || !file.ImportedBy.IsZero() || s.result.Partial || !s.has(profile.FollowsDefaultImports) {
		return entries
	}
	for _, pattern := range (&Value{data: s.profile.Root.Member("imports").Default}).Strings() {
		if s.tree.IsDir(path.Dir(pattern)) {
			entries = append(entries, Import{Span: file.Source.Line(1), Written: pattern, Default: true})
		}
	}
	return entries
}

// missFile records the fault, if any, of a queued path that leads to no file.
func (s *simulation) missFile(file *File, err error) {
	span := file.ImportedBy
	if errors.Is(err, fs.ErrNotExist) && (s.node.Provides(file.Path) || span.IsZero() && s.node.Config == "") {
		return
	}
	if span.IsZero() {
		span = file.Source.Line(1)
	}
	s.fault(FaultImport, span, "containerd exits, because %s %s", file.Path, s.whyUnreadable(file.Path, err))
	s.result.Partial = true
}

func (s *simulation) whyUnreadable(nodePath string, err error) string {
	switch {
	case errors.Is(err, nodefs.ErrIsDir):
		return "is a directory"
	case errors.Is(err, nodefs.ErrLinkLoop):
		return "is a loop of links"
	case s.tree.IsLink(nodePath):
		return "is a link to a file that does not exist"
	default:
		return "does not exist"
	}
}

// expand resolves one `imports` entry and records it.
func (s *simulation) expand(file *File, entry *Import) error {
	written, span := entry.Written, entry.Span
	isUnknown, isPattern := !entry.Default && tomldoc.IsUnknown(span), strings.Contains(written, "*")
	isWindows := (strings.Contains(written, `\`) || isWindowsPath(written)) && s.isForWindows()
	if isWindows {
		var isPlaced bool
		written, isPlaced = windowsImport(path.Dir(s.result.Files[0].Path), written)
		// No stored tree shows what another drive or folder holds.
		isUnknown = isUnknown || !isPlaced || !isPattern && isWindowsPath(entry.Written) && !s.tree.Exists(written)
	}
	entry.Pattern = path.Clean(written)
	if isPattern && s.has(profile.GlobsFromWorkingDir) {
		entry.Pattern = written
	} else if !path.IsAbs(written) {
		entry.Pattern = path.Join(path.Dir(file.Path), written)
	}
	var err error
	if isUnknown {
		s.open(span, nil)
	}
	if isPattern {
		entry.Matches, err = s.tree.Glob(entry.Pattern)
	} else if !isUnknown {
		entry.Matches = []string{entry.Pattern}
	}
	if errors.Is(err, path.ErrBadPattern) {
		s.fault(FaultImport, span, "containerd exits, because the pattern %s is malformed", entry.Written)
		s.result.Partial = true
	} else if err != nil {
		return fmt.Errorf("%s: the pattern %s: %w", span, entry.Written, err)
	}
	s.result.Imports = append(s.result.Imports, *entry)
	return nil
}

// texts returns the strings of a decoded list. It may be called on nil.
func (c *cell) texts() []string { return (&Value{data: c.value()}).Strings() }
