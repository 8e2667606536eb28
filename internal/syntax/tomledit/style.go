package tomledit

import (
	"slices"
	"strings"

	"ctrdlint/internal/syntax/tomldoc"
)

// style is the manner in which a file is written, for the text that is added to it.
type style struct {
	newline string
	// step is how much further in than its header a pair stands.
	step string
	// spacing goes above a header, and indents has a header's indent by the length of its key.
	spacing string
	indents map[int]string

	literalNames, literalStrings     bool
	marked, unterminated, opensBlank bool
}

func styleOf(text string, statements []tomldoc.Statement) style {
	s := style{newline: "\n", step: "  ", indents: map[int]string{}}
	text, s.marked = strings.CutPrefix(text, byteOrderMark)
	first, _, _ := strings.Cut(text, "\n")
	if strings.HasSuffix(first, "\r") {
		s.newline = "\r\n"
	}
	s.unterminated, s.opensBlank = text != "" && !strings.HasSuffix(text, "\n"), text != "" && isBlank(first)
	for _, statement := range slices.Backward(statements) { // The first of each kind decides.
		for _, name := range statement.Names {
			if mark := name.File.Data[name.Start]; mark == '\'' || mark == '"' {
				s.literalNames = mark == '\''
			}
		}
		if _, ok := statement.Node.Scalar.(string); ok {
			s.literalStrings = statement.Span.File.Data[statement.Node.Span.Start] == '\''
		}
	}
	return s
}

func (s *style) learnLayout(sections []*entry) {
	tight := 0 // How many more headers follow their predecessor directly than after a gap.
	for i, each := range slices.Backward(sections) {
		if i > 0 && each.gap == "" {
			tight++
		} else if i > 0 {
			tight--
		}
		s.indents[len(each.key)] = each.indent
		if len(each.members) > 0 {
			s.step = strings.TrimPrefix(each.members[0].indent, each.indent)
		}
	}
	if tight <= 0 {
		s.spacing = s.newline
	}
}

// headerIndent is that of the file's headers of this depth, or of the nearest shallower ones.
func (s *style) headerIndent(key Key) string {
	for depth := len(key); depth > 0; depth-- {
		if indent, ok := s.indents[depth]; ok {
			return indent
		}
	}
	return ""
}

// literal turns a quoted text into one in single quotes, if it needs no escapes.
func literal(quoted string) string {
	if quoted[0] != '"' || strings.ContainsAny(quoted, `'\`) {
		return quoted
	}
	return "'" + quoted[1:len(quoted)-1] + "'"
}

// spell gives an entry other names. Those that it had before keep their quotes.
func (s *style) spell(e *entry, names Key) {
	if slices.Equal(names, e.names) {
		return
	}
	spellings := make([]string, len(names))
	for i, name := range names {
		if at := slices.Index(e.names, name); at >= 0 && at < len(e.spellings) {
			spellings[i] = e.spellings[at]
		} else if spellings[i] = tomldoc.QuoteName(name); s.literalNames {
			spellings[i] = literal(spellings[i])
		}
	}
	e.names, e.spellings, e.spelling = names, spellings, strings.Join(spellings, ".")
}

func format(data any, literalStrings bool) string {
	items, isArray := data.([]any)
	if !isArray {
		if _, isText := data.(string); isText && literalStrings {
			return literal(tomldoc.Format(data))
		}
		return tomldoc.Format(data)
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = format(item, literalStrings)
	}
	return "[" + strings.Join(texts, ", ") + "]"
}

// lines spells comments as whole lines.
func (s *style) lines(indent string, comments []string) string {
	var text strings.Builder
	for _, comment := range comments {
		text.WriteString(indent + comment + s.newline)
	}
	return text.String()
}

// adopt gives an entry from elsewhere an indent, and this file's line endings.
func (s *style) adopt(e *entry, indent string) {
	if e.indent != indent {
		e.comments = s.lines(indent, commentsIn(e.comments))
	}
	e.indent = indent
	if e.tail == "" {
		e.tail = "\n"
	}
	s.adoptNewlines(e)
}

func (s *style) adoptNewlines(e *entry) {
	texts := []*string{&e.gap, &e.comments, &e.tail, &e.after, &e.closing}
	if e.kind != scalar { // A string's own line breaks are part of its value.
		texts = append(texts, &e.opening)
	}
	for _, text := range texts {
		*text = strings.ReplaceAll(strings.ReplaceAll(*text, "\r\n", "\n"), "\n", s.newline)
	}
	for _, member := range e.members {
		s.adoptNewlines(member)
	}
}
