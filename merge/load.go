package merge

import (
	"cmp"
	"errors"
	"slices"

	"ctrdlint/internal/profile"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge/source"
)

// load parses, migrates and merges one file with its parts, and returns its `imports`.
func (s *simulation) load(next queued) (*cell, error) {
	written, err := s.read(next.File, s.profile.Dialect)
	if written != nil && next.joined != nil {
		written, err = joiner{s, next.joined.JoinMethod}.join(written, next.parts)
	}
	if written == nil {
		return nil, err
	}
	top := (&decoder{simulation: s, inFileOrder: true}).conform(s.profile.Root, written, nil)
	// Without these two, what the files mean is anyone's guess.
	for _, name := range []string{"imports", "version"} {
		if written.get(name) != nil && top.get(name) == nil {
			s.result.Partial = true
		}
	}
	plugins := cmp.Or(top.take("plugins"), newTable("plugins", source.Span{}))
	imports, version := top.take("imports"), top.take("version")
	if imports != nil {
		imports.takeEffect(Key{"imports"})
	}
	s.upgrade(next.File, cmp.Or(s.guessVersion(next.File, version, plugins), version), top, plugins)
	for _, part := range next.parts {
		part.Version, part.VersionSpan = next.Version, next.VersionSpan
	}
	s.mergeTop(s.profile.Root, s.top, top, nil)
	s.mergePlugins(plugins)
	return imports, nil
}

// read enters a file in the record of writes and returns its cells, or nil if it does not parse.
func (s *simulation) read(file *File, dialect tomldoc.Dialect) (*cell, error) {
	s.result.Files = append(s.result.Files, file)
	document, err := s.parse(file.Source, dialect)
	if refused, ok := errors.AsType[*tomldoc.SyntaxError](err); ok {
		kind := FaultSyntax
		if refused.Template {
			kind = FaultTemplate
		}
		s.fault(kind, refused.Span, "%s", refused.Message).Other = refused.Other
		s.result.Partial = true
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if forgiven := document.Forgiven; forgiven != nil {
		file.Forgiven = Fault{Kind: FaultSyntax, Message: forgiven.Message, Span: forgiven.Span, Other: forgiven.Other}
	}
	written := file.record(document)
	s.noteUnknowns(file)
	return written, nil
}

func (s *simulation) parse(file *source.File, dialect tomldoc.Dialect) (*tomldoc.Document, error) {
	document, err := tomldoc.Parse(file, dialect)
	refused, isRefused := errors.AsType[*tomldoc.SyntaxError](err)
	if isRefused && !refused.Other.IsZero() && s.has(profile.SkipsUnknownTables) {
		if tolerated, err := tomldoc.ParseSkipping(file, s.isUnknownHeader); err == nil {
			tolerated.Forgiven = refused
			return tolerated, nil
		}
	}
	return document, err
}

func (s *simulation) isUnknownHeader(header Key) bool {
	field := s.profile.Root
	for _, name := range header {
		if field == s.profile.Plugins {
			return false
		}
		if field.Kind == profile.Struct {
			field = foldedMember(field, name)
		} else {
			field = field.Step(name)
		}
		if field == nil {
			return true
		}
	}
	return false
}

// record fills in the file's Writes, and returns the cells that carry them.
func (f *File) record(document *tomldoc.Document) *cell {
	root := cellOf(&tomldoc.Entry{Value: document.Root}, nil, &f.Writes)
	slices.SortStableFunc(f.Writes, func(a, b *Write) int { return cmp.Compare(a.Span.Start, b.Span.Start) })
	return root
}
