package lint

import "ctrdlint/merge/source"

// Identity says which findings are the same one. Without a Line it survives edits that move lines, and a change
// of release.
type Identity struct {
	Rule, File, Subject string
	// Line is the line of File that the finding's text comes from, or 0 if that is no part of the identity.
	Line int
}

// Identity returns the identity that has no line. Two findings in one file may share it.
func (f Finding) Identity() Identity {
	identity := Identity{Rule: f.Rule, Subject: f.Subject}
	if !f.Span.IsZero() {
		identity.File = f.Span.File.Name
	}
	return identity
}

// Origin identifies a finding by its rule and by the line of the repository that its text comes from. It has no
// Subject, since one line of a template can give other keys in each variant.
func (f Finding) Origin() Identity { return OriginAt(f.Rule, f.Span) }

// OriginAt returns the Origin of a rule's findings at a span. With no rule it identifies only the line.
func OriginAt(rule string, span source.Span) Identity {
	if origin := span.Origin(); !origin.IsZero() {
		span = origin
	}
	if span.IsZero() {
		return Identity{Rule: rule}
	}
	return Identity{Rule: rule, File: span.File.Name, Line: span.Line()}
}
