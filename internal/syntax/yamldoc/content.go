package yamldoc

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

const whiteSpace = " \t\r\n"

// Content returns a scalar's value, with the place of each byte. It is empty for null, a list or a
// map. A !!binary scalar is decoded.
func (n Node) Content() text.Text {
	if n.Text() == "" {
		return nil
	}
	content, _ := n.places.scalar(resolved(n.value))
	if resolved(n.value).Tag != "!!binary" {
		return content
	}
	decoded, err := content.DecodeBase64()
	if err != nil {
		return content
	}
	return decoded
}

// ValueSpan covers a scalar as it is spelled, with its quotes or its block header but without its
// anchor and tag. For a list or a map it covers the rest of the line on which that starts.
// An alias gives the place of the value that it stands for.
func (n Node) ValueSpan() source.Span {
	value := resolved(n.value)
	switch {
	case value == nil:
		return source.Span{}
	case value.Kind == yaml.ScalarNode:
		_, span := n.places.scalar(value)
		return span
	}
	span := source.Span{File: n.places.file, Start: n.places.offset(value)}
	span.End = max(span.Start, span.File.Line(span.Line()).End)
	return span
}

// scalar returns a scalar's value and the span of its spelling.
func (p *places) scalar(node *yaml.Node) (text.Text, source.Span) {
	start := p.offset(node)
	if node.Value != "" || node.Style&^yaml.TaggedStyle != 0 {
		start = skipProperties(p.file.Data, start)
	}
	m := matcher{file: p.file, at: start, rest: node.Value}
	switch {
	case node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		m.at = len(p.file.Data) - len(afterLine(p.file.Data[start:]))
	case node.Style&yaml.DoubleQuotedStyle != 0:
		m.quote = '"'
	case node.Style&yaml.SingleQuotedStyle != 0:
		m.quote = '\''
	}
	m.match()
	spelled := bytes.TrimRight(p.file.Data[start:m.at], whiteSpace)
	span := source.Span{File: p.file, Start: start, End: start + len(spelled)}
	if m.found.String() != node.Value {
		return text.Derive(node.Value, span), span
	}
	return m.found, span
}

// skipProperties moves past an anchor and a tag, and the comments that follow them.
func skipProperties(data []byte, at int) int {
	rest := data[at:]
	for len(rest) > 0 && strings.IndexByte("&!#", rest[0]) >= 0 {
		if rest[0] == '#' {
			rest = afterLine(rest)
		} else {
			rest = bytes.TrimLeftFunc(rest, func(r rune) bool { return r > ' ' })
		}
		rest = bytes.TrimLeft(rest, whiteSpace)
	}
	return len(data) - len(rest)
}

func afterLine(data []byte) []byte {
	_, rest, _ := bytes.Cut(data, []byte("\n"))
	return rest
}

// matcher finds the bytes of a parsed value again in its spelling. Every style keeps the characters
// other than white space in order, so only escapes and runs of white space need thought.
type matcher struct {
	file *source.File
	// quote is 0 for a plain or block scalar.
	quote byte
	// at is the next byte of the file, and rest the part of the value that is not found yet.
	at   int
	rest string

	found text.Text
	// run is the literal stretch that is not in found yet.
	run source.Span
}

// match finds the value. It stops short at a line break other than LF and CRLF.
func (m *matcher) match() {
	data := m.file.Data
	if m.quote != 0 {
		m.at = min(m.at+1, len(data))
	}
	for m.rest != "" && m.at < len(data) {
		switch b := data[m.at]; {
		case m.quote == '"' && b == '\\':
			m.escape()
		case m.quote == '\'' && b == '\'':
			m.derive(1, len("''"))
		case strings.IndexByte(whiteSpace, b) >= 0:
			m.space()
		case b == m.rest[0]:
			m.literal(1)
		default:
			return
		}
	}
	m.flush()
	if m.quote != 0 {
		m.at += bytes.IndexByte(data[m.at:], m.quote) + 1
	}
}

func (m *matcher) escape() {
	spelled := m.file.Data[m.at+1:]
	if len(spelled) == 0 || spelled[0] == '\r' || spelled[0] == '\n' {
		// An escaped line break joins two lines.
		m.at = len(m.file.Data) - len(bytes.TrimLeft(afterLine(spelled), " \t"))
		return
	}
	r, size := utf8.DecodeRuneInString(m.rest)
	length := len(`\n`)
	switch {
	case spelled[0] == 'x':
		length = len(`\x00`)
	case spelled[0] == 'u' && r > 0xFFFF:
		length = len(`\ud83d\ude00`)
	case spelled[0] == 'u':
		length = len(`\u0000`)
	case spelled[0] == 'U':
		length = len(`\U00000000`)
	}
	m.derive(size, length)
}

// space matches a run of white space, in which lines may be folded and indentation dropped.
func (m *matcher) space() {
	data := m.file.Data[m.at:]
	spelled := data[:len(data)-len(bytes.TrimLeft(data, whiteSpace))]
	breaks, end := bytes.Count(spelled, []byte("\n")), m.at+len(spelled)
	if m.quote != 0 {
		// An escape may give the white space that follows, so the value does not tell how much this run gives.
		if breaks == 0 {
			m.literal(min(len(spelled), len(m.rest)))
		} else {
			m.derive(min(max(breaks-1, 1), len(m.rest)), len(spelled))
		}
		return
	}
	value := m.rest[:len(m.rest)-len(strings.TrimLeft(m.rest, whiteSpace))]
	for line := range strings.Lines(value) {
		line, hasBreak := strings.CutSuffix(line, "\n")
		lineEnd := end
		if next := bytes.IndexByte(m.file.Data[m.at:end], '\n'); hasBreak && next >= 0 {
			lineEnd = m.at + next
		}
		m.tail(line, m.at+len(bytes.TrimSuffix(m.file.Data[m.at:lineEnd], []byte("\r"))))
		m.at = lineEnd
		if hasBreak {
			m.tail("\n", min(lineEnd+1, end))
		}
	}
	m.at = end
}

// tail matches the next bytes of the value with the spelling that ends at an offset.
func (m *matcher) tail(value string, end int) {
	spelled := m.file.Data[m.at:end]
	isFolded := value == " " && bytes.IndexByte(spelled, '\n') >= 0
	if isFolded || !bytes.HasSuffix(spelled, []byte(value)) {
		m.derive(len(value), len(spelled))
		return
	}
	m.at = end - len(value)
	m.literal(len(value))
}

func (m *matcher) literal(length int) {
	if m.run.IsZero() || m.run.End != m.at {
		m.flush()
		m.run = source.Span{File: m.file, Start: m.at}
	}
	m.at, m.rest = m.at+length, m.rest[length:]
	m.run.End = m.at
}

// derive takes some bytes of the value as computed from some bytes of the spelling.
func (m *matcher) derive(length, spelled int) {
	m.flush()
	from := source.Span{File: m.file, Start: m.at, End: min(m.at+spelled, len(m.file.Data))}
	m.found = append(m.found, text.Derive(m.rest[:length], from)...)
	m.at, m.rest = from.End, m.rest[length:]
}

func (m *matcher) flush() {
	m.found, m.run = append(m.found, text.Of(m.run)...), source.Span{}
}
