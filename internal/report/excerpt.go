package report

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"ctrdlint/internal/show"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// The bytes of a long line that are shown: of the marked text, and on each side of it.
const (
	maxMarked  = 120
	maxContext = 80
)

// excerpt is one source line, redacted and safe for a terminal, split where the carets start and end.
type excerpt struct{ before, marked, after string }

// excerpt quotes the line on which a span starts. It reports false if there is no text to show.
func (p *printer) excerpt(span source.Span) (excerpt, bool) {
	if span.IsZero() {
		return excerpt{}, false
	}
	file, secrets := span.File, p.secretsOf(span.File)
	line := file.Line(span.Line())
	marked := text.FirstLine(span)
	marked.Start, marked.End = min(marked.Start, line.End), min(marked.End, line.End)
	marked = secrets.Widen(marked)

	before := source.Span{
		File: file, Start: max(line.Start, runeStart(file, marked.Start-maxContext)), End: marked.Start,
	}
	after := source.Span{File: file, Start: marked.End, End: min(line.End, runeStart(file, marked.End+maxContext))}
	if cut := runeStart(file, marked.Start+maxMarked); cut < marked.End {
		marked.End, after.Start, after.End = cut, cut, cut
	}
	before, after = withinCommand(before, after)
	shown := file.Data[before.Start:after.End]
	if len(bytes.TrimSpace(shown)) == 0 || bytes.IndexByte(shown, 0) >= 0 {
		return excerpt{}, false
	}
	spell := func(part source.Span) string {
		return show.Terminal(strings.ReplaceAll(secrets.Redact(part), "\t", "    "))
	}
	quote := excerpt{spell(before), spell(marked), strings.TrimRight(spell(after), " ")}
	if before.Start > line.Start {
		quote.before = show.Ellipsis + quote.before
	}
	if after.End < line.End {
		quote.after = spell(after) + show.Ellipsis
	}
	return quote, true
}

// withinCommand cuts the context of a finding at the ends of its own command. The other commands of a line are not
// what the finding is about, and their arguments may be secrets that nothing marks as such.
func withinCommand(before, after source.Span) (source.Span, source.Span) {
	line := before.File.Line(before.Line())
	var quote byte
	depth := 0 // Of a template's braces, in which a bar is a filter.
	for at, data := line.Start, before.File.Data; at < after.End; at++ {
		switch next := data[at]; {
		case quote != 0 && next == quote:
			quote = 0
		case quote != 0:
		case next == '"' || next == '\'':
			quote = next
		case next == '{':
			depth++
		case next == '}':
			depth--
		case depth > 0 || !separatesCommands(data[at:line.End]):
		case at < before.End:
			before.Start = max(before.Start, at+1)
		case at >= after.Start:
			after.End = at
		}
	}
	return before, after
}

func separatesCommands(rest []byte) bool {
	// A bar at the end of a line starts a YAML block.
	isPipe := rest[0] == '|' && len(bytes.Trim(rest, "|+- \t\r")) > 0
	return isPipe || bytes.HasPrefix(rest, []byte("&& ")) || bytes.HasPrefix(rest, []byte("& ")) ||
		bytes.HasPrefix(rest, []byte("; "))
}

// runeStart moves an offset into the file and back to the start of its character.
func runeStart(file *source.File, offset int) int {
	offset = min(max(offset, 0), len(file.Data))
	earliest := max(0, offset-utf8.UTFMax+1)
	for earliest < offset && offset < len(file.Data) && !utf8.RuneStart(file.Data[offset]) {
		offset--
	}
	return offset
}
