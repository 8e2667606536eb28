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
	"ctrdlint/internal/tomldoc"
	"ctrdlint/merge/source"
)

// Limits on what one node may import, far above real use.
const (
	maxFiles      = 10_000
	maxTotalBytes = 4 << 20
	maxMatches    = 1_000_000
)

// pending is a queued path and the `imports` entry that named it.
type pending struct {
	path string
	by   source.Span
}

// loadAll works through the breadth-first queue of imports.
func (s *simulation) loadAll() error {
	root := cmp.Or(s.node.Config, DefaultConfig)
	queue, queued := []pending{{path: root}}, map[string]bool{root: true}
	for at, size, matches := 0, 0, 0; at < len(queue); at++ {
		file, err := s.read(queue[at])
		if err != nil {
			return err
		}
		if file == nil {
			continue
		}
		if size += len(file.Source.Data); size > maxTotalBytes {
			return fmt.Errorf("%s: the imported files together pass the limit of %d MiB", file.Source.Name, maxTotalBytes>>20)
		}
		imports, err := s.load(file)
		if err != nil {
			return err
		}
		for i, written := range imports.texts() {
			entry, err := s.expand(file, written, imports.writes[0].Items[i])
			if err != nil {
				return err
			}
			for _, match := range entry.Matches {
				if !queued[match] {
					queue, queued[match] = append(queue, pending{match, entry.Span}), true
				}
			}
			if matches += len(entry.Matches); len(queue) > maxFiles || matches > maxMatches {
				return fmt.Errorf("%s: the imports pass the limit of %d files", entry.Span, maxFiles)
			}
		}
	}
	return nil
}

// read returns a queued file, or nil if there is none to load.
func (s *simulation) read(next pending) (*File, error) {
	resolved, data, err := s.tree.ReadFile(next.path)
	missing := errors.Is(err, fs.ErrNotExist)
	switch {
	case err == nil:
		return &File{Path: next.path, Source: s.node.Source(resolved, data), ImportedBy: next.by}, nil
	case missing && (s.node.Provides(next.path) || next.by.IsZero() && s.node.Config == ""):
		return nil, nil
	case missing || errors.Is(err, nodefs.ErrIsDir) || errors.Is(err, nodefs.ErrNotDir) || errors.Is(err, nodefs.ErrLinkLoop):
		span := next.by
		if span.IsZero() {
			span = s.node.Source(next.path, nil).Line(1)
		}
		s.fault(FaultImport, span, "containerd exits, because %s %s", next.path, s.whyUnreadable(next.path, err))
		s.result.Partial = true
		return nil, nil
	default:
		return nil, fmt.Errorf("%s: %w", s.node.Source(cmp.Or(resolved, next.path), nil).Name, err)
	}
}

func (s *simulation) whyUnreadable(nodePath string, err error) string {
	switch {
	case errors.Is(err, nodefs.ErrIsDir):
		return "is a directory"
	case errors.Is(err, nodefs.ErrLinkLoop):
		return "is a loop of links"
	}
	siblings, _ := s.tree.ReadDir(path.Dir(nodePath))
	for _, sibling := range siblings {
		if sibling.Name() == path.Base(nodePath) {
			return "is a link to a file that does not exist"
		}
	}
	return "does not exist"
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
	if isPattern {
		entry.Matches, err = s.tree.Glob(entry.Pattern)
	} else if !tomldoc.HasPlaceholder(written) {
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
