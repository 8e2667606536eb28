package tomledit

import "strings"

func (f *File) render(sections []*entry) []byte {
	var out strings.Builder
	out.WriteString(f.style.lines("", f.top.hoisted))
	f.writePairs(&out, f.top)
	for _, s := range sections {
		if s.kind == leftover {
			out.WriteString(s.gap)
			continue
		}
		f.writeLine(&out, s)
		f.writePairs(&out, s)
	}
	text := out.String() + f.trailer
	if !f.style.opensBlank {
		text = strings.TrimLeft(text, "\r\n")
	}
	if f.style.unterminated {
		text = strings.TrimSuffix(text, f.style.newline)
	}
	if f.style.marked && !f.strict {
		text = byteOrderMark + text
	}
	return []byte(text)
}

func (f *File) writePairs(out *strings.Builder, s *entry) {
	for _, pair := range s.members {
		f.writeLine(out, pair)
	}
	out.WriteString(s.after)
}

func (f *File) writeLine(out *strings.Builder, e *entry) {
	out.WriteString(e.gap + e.comments + f.style.lines(e.indent, e.allHoisted()) + e.indent)
	e.writeStatement(out)
	out.WriteString(e.tail)
}

// allHoisted returns the comments that go above a statement's line.
func (e *entry) allHoisted() []string {
	comments := e.hoisted
	if !e.isSection() {
		for _, member := range e.members {
			comments = append(comments, member.allHoisted()...)
		}
	}
	return comments
}

// writeStatement writes a header, a pair or an item.
func (e *entry) writeStatement(out *strings.Builder) {
	if e.isSection() {
		out.WriteString(e.opening + e.spelling + e.closing)
		return
	}
	out.WriteString(e.spelling + e.equals + e.opening)
	for _, member := range e.members {
		out.WriteString(member.gap)
		member.writeStatement(out)
	}
	out.WriteString(e.closing)
}
