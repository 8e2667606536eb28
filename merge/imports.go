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
		if next.err != nil {
			s.missFile(next.File, next.err)
			continue
		}
		imports, err := s.load(next)
		if err != nil {
			return err
		}
		for written, span := range imports.listed() {
			entry, err := s.expand(next.File, written, span)
			if err != nil {
				return err
			}
			if err := queue.add(entry.Matches, entry.Span); err != nil {
				return err
			}
		}
	}
	return nil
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
func (s *simulation) expand(file *File, written string, span source.Span) (Import, error) {
	entry := Import{Span: span, Written: written, Pattern: path.Clean(written)}
	isPattern := strings.Contains(written, "*")
	if isPattern && s.has(profile.GlobsFromWorkingDir) {
		entry.Pattern = written
	} else if !path.IsAbs(written) {
		entry.Pattern = path.Join(path.Dir(file.Path), written)
	}
	var err error
	isUnknown := tomldoc.IsUnknown(span)
	if isUnknown {
		s.open(span, nil)
	}
	if isPattern {
		entry.Matches, err = s.tree.Glob(entry.Pattern)
	} else if !isUnknown {
		entry.Matches = []string{entry.Pattern}
	}
	if errors.Is(err, path.ErrBadPattern) {
		s.fault(FaultImport, span, "containerd exits, because the pattern %s is malformed", written)
		s.result.Partial = true
	} else if err != nil {
		return Import{}, fmt.Errorf("%s: the pattern %s: %w", span, written, err)
	}
	s.result.Imports = append(s.result.Imports, entry)
	return entry, nil
}

// texts returns the strings of a decoded list. It may be called on nil.
func (c *cell) texts() []string { return (&Value{data: c.value()}).Strings() }
