package merge

import (
	"cmp"
	"errors"
	"slices"

	"ctrdlint/internal/profile"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge/source"
)

// load parses, migrates and merges one file, and returns its `imports`.
func (s *simulation) load(file *File) (*cell, error) {
	s.result.Files = append(s.result.Files, file)
	document, err := s.parse(file.Source)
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
	s.upgrade(file, cmp.Or(s.guessVersion(file, version, plugins), version), top, plugins)
	s.mergeTop(s.profile.Root, s.top, top, nil)
	s.mergePlugins(plugins)
	return imports, nil
}

func (s *simulation) parse(file *source.File) (*tomldoc.Document, error) {
	document, err := tomldoc.Parse(file, s.profile.Dialect)
	if refused, ok := errors.AsType[*tomldoc.SyntaxError](err); ok && !refused.Other.IsZero() && s.has(profile.SkipsUnknownTables) {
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
