package source

// Assembly knows where the bytes of a file come from that a template or a script makes.
type Assembly interface {
	// Origin returns the place that a person would edit to change a range of the bytes, or the zero Span.
	Origin(start, end int) Span
}

// Origin returns the place that a person would edit to change the span. That is the span itself,
// unless its file is assembled. It is zero for text that no file of the repository accounts for.
func (s Span) Origin() Span {
	if s.IsZero() || s.File.Assembly == nil {
		return s
	}
	return s.File.Assembly.Origin(s.Start, s.End)
}
