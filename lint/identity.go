package lint

// Identity is what stays the same about a finding when lines move or the release changes.
type Identity struct {
	Rule, File, Subject string
}

// Identity returns the finding's identity. Two findings in one file may share it.
func (f Finding) Identity() Identity {
	identity := Identity{Rule: f.Rule, Subject: f.Subject}
	if !f.Span.IsZero() {
		identity.File = f.Span.File.Name
	}
	return identity
}
