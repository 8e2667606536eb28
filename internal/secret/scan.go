package secret

import (
	"strings"

	"ctrdlint/internal/text"
)

// findByPlace finds the values that their key or their table marks as secrets. It parses nothing,
// since the line that a report quotes is often the one that does not parse, and where a value's end
// is in doubt it takes the rest of the line.
func findByPlace(data string) Ranges {
	s := scanner{
		// UTF-16 stays legible on a terminal, though no name in it can be matched.
		opaque:     strings.Contains(data, "\x00"),
		kubeSecret: text.ContainsAny(data, "kind: Secret", `"kind": "Secret"`, `"kind":"Secret"`),
	}
	for line := range strings.Lines(data) {
		s.line, s.at = strings.TrimRight(line, " \t\r\n"), 0
		if s.embedding.endsAt(s.line) {
			s.table, s.commentTable, s.open = plain, plain, nil
		}
		s.scanLine()
		s.offset += len(line)
	}
	return s.found
}

type scanner struct {
	found              Ranges
	opaque, kubeSecret bool

	// line starts at offset in the file, and at is the position in it.
	line       string
	offset, at int
	inComment  bool

	// table is the scope of the last header, commentTable that of a commented-out one after it.
	table, commentTable scope
	// open holds the scopes of the brackets that are not closed yet.
	open []scope
	// block is the scope of the lines that are indented by more than blockIndent.
	block       scope
	blockIndent int
	// embedding is the heredoc or YAML block that is being read, with which its last table ends.
	embedding embedding
	// closer ends the multi-line string that is being hidden.
	closer string
	// unfinished says that the previous line ended inside a secret, or before it.
	unfinished bool
	// afterFlag and afterName say that the next item, or the next `value`, belongs to a secret's name.
	afterFlag, afterName bool
}

func (s *scanner) scanLine() {
	s.skip(" \t\xef\xbb\xbf")
	s.inComment = s.peek() == '#'
	if s.skip("# \t"); s.rest() == "" {
		return
	}
	if s.at <= s.blockIndent && !s.inComment {
		s.block = plain
	}
	wasUnfinished, depth, known, garbled := s.unfinished, len(s.open), len(s.found), s.garbledValue()
	s.unfinished = false
	switch {
	case s.closer != "":
		s.hideUntilCloser()
	case s.opaque, s.block == hidden, wasUnfinished && s.continuesValue():
		s.hideRest()
	case isTemplateTag(s.rest()):
		s.hideInText(s.at, len(s.line))
		s.at = len(s.line)
	case s.atHeader():
		s.header()
	}
	for first := true; s.at < len(s.line); first = false {
		s.token(first)
	}
	if garbled > 0 {
		s.hideFrom(garbled, known)
	}
	if s.inComment && len(s.open) > depth && s.scope() == plain {
		s.open = s.open[:depth]
	}
}

func (s *scanner) rest() string { return s.line[s.at:] }

func (s *scanner) peek() byte {
	if s.at == len(s.line) {
		return 0
	}
	return s.line[s.at]
}

func (s *scanner) skip(set string) {
	for s.at < len(s.line) && strings.IndexByte(set, s.line[s.at]) >= 0 {
		s.at++
	}
}

func (s *scanner) hide(start, end int) { s.found = s.found.add(s.offset+start, s.offset+end) }

func (s *scanner) hideRest() {
	s.hide(s.at, len(s.line))
	s.at = len(s.line)
}

func (s *scanner) hideInText(start, end int) {
	s.found = findInText(s.found, s.line[start:end], s.offset+start)
}

func (s *scanner) scope() scope {
	switch {
	case len(s.open) > 0:
		return max(s.open[len(s.open)-1], s.block)
	case s.inComment:
		return max(s.table, s.commentTable, s.block)
	default:
		return max(s.table, s.block)
	}
}

// continuesValue reports whether a line looks like the remainder of a value, not like a statement.
func (s *scanner) continuesValue() bool {
	rest := s.rest()
	return strings.Count(rest, `"`)%2 == 1 || strings.Count(rest, "'")%2 == 1 ||
		!s.atHeader() && !strings.ContainsAny(strings.TrimRight(rest, `="'`), "=:")
}

// atHeader tells a table header from an array in an array.
func (s *scanner) atHeader() bool {
	name := strings.TrimLeft(s.rest(), "[ ")
	return s.peek() == '[' && name != "" && (len(s.open) == 0 || isNameByte(name[0]))
}

func (s *scanner) header() {
	s.skip("[ \t")
	start := s.at
	within, name := s.key(plain)
	if s.peek() == '=' { // It is a pair behind a stray bracket.
		s.at = start
		return
	}
	within = within.enter(name)
	if s.peek() != ']' && strings.HasSuffix(s.line, "]") {
		// A quote is missing, so only the last name is certain.
		s.at = len(strings.TrimRight(s.line, "]"))
		within = max(within, plain.enter(nameBefore(s.line, s.at)))
	}
	s.hideInText(start, s.at)
	if s.commentTable = within; !s.inComment {
		s.table, s.open, s.block = within, nil, plain
	}
	s.skip("]")
}

// key reads a dotted key, and returns its last name and the scope in which that lies.
func (s *scanner) key(within scope) (scope, string) {
	for {
		name := s.word()
		if s.skip(" \t"); s.peek() != '.' {
			return within, name
		}
		s.skip(". \t")
		within = within.enter(name)
	}
}

// word reads a quoted string or a bare name.
func (s *scanner) word() string {
	start := s.at
	if isQuote(s.peek()) {
		end, _ := closingQuote(s.line, start)
		s.at = min(end+1, len(s.line))
		return s.line[start+1 : end]
	}
	for isNameByte(s.peek()) {
		s.at++
	}
	return s.line[start:s.at]
}

func isQuote(b byte) bool { return b == '"' || b == '\'' }

func (s *scanner) token(first bool) {
	switch next := s.peek(); {
	case next == '{' || next == '[':
		s.open = append(s.open, s.scope())
		s.at++
	case next == '}' || next == ']':
		s.open, s.afterFlag = s.open[:max(0, len(s.open)-1)], false
		s.at++
	case next == '#':
		s.inComment = true
		s.at++
	case strings.HasPrefix(s.rest(), "- "):
		s.at++
	case isQuote(next) || isNameByte(next):
		s.pairOrItem(first)
	case first && !s.inComment && s.scope() >= credentials:
		s.hideRest()
	default:
		s.at++
	}
}

func (s *scanner) pairOrItem(first bool) {
	start := s.at
	within, name := s.key(s.scope())
	if login := s.line[start:wordEnd(s.line, s.at)]; strings.HasPrefix(s.rest(), "://") ||
		s.peek() == ':' && strings.Contains(login, "@") && !isQuote(s.line[start]) && !IsName(name) {
		s.at = wordEnd(s.line, s.at)
	} else if separator := s.peek(); (separator == '=' || separator == ':') && !s.afterFlag {
		s.hideInText(start, s.at)
		s.skip("=:")
		s.skip(" \t")
		s.value(within, name, start, separator)
		return
	}
	switch startsLine := first && !s.inComment && len(s.open) == 0; {
	case s.afterFlag, within == hidden && (!s.inComment || isQuote(s.line[start])):
		s.at = start
		s.hideScalar()
	case startsLine && IsName(name) && s.rest() != "":
		// The separator is missing.
		s.hideScalar()
	case startsLine && within == credentials:
		s.at = start
		s.hideRest()
	case isQuote(s.line[start]):
		s.hideInString(start)
	default:
		s.hideInText(start, s.at)
	}
	s.afterFlag = !s.inComment && isSecretFlag(name)
}
