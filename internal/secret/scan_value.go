package secret

import (
	"strings"

	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// value reads what follows the separator of a pair whose key starts at keyStart.
func (s *scanner) value(within scope, name string, keyStart int, separator byte) {
	isSecret := within.hides(name) || s.afterName && name == "value"
	if s.inComment && separator == ':' && within >= headers {
		// This is prose, or a suppression, more often than it is YAML.
		isSecret = IsName(name)
	}
	inner := within.enter(name)
	if s.kubeSecret && (name == "data" || name == "stringData") {
		inner = credentials
	}
	rest := s.rest()
	s.afterName = name == "name" && IsName(leadingName(rest))
	switch next := s.peek(); {
	case next == '{' && !strings.HasPrefix(rest, "{{"):
		s.open = append(s.open, inner)
		s.at++
	case next == '[' && isSecret:
		s.open = append(s.open, hidden)
		s.at++
	case separator == ':' && (rest == "" || isBlockMarker(rest)):
		s.startBlock(inner, isSecret, keyStart)
	case isSecret && !isSwitch(rest):
		s.hideScalar()
	case isQuote(next):
		start := s.at
		s.word()
		s.hideInString(start)
	}
}

func leadingName(value string) string {
	ahead := scanner{line: value}
	return ahead.word()
}

func isBlockMarker(rest string) bool {
	return len(rest) <= len("|2-") && (rest[0] == '|' || rest[0] == '>')
}

// startBlock notes the scope of the YAML lines that are indented under a key.
func (s *scanner) startBlock(inner scope, isSecret bool, indent int) {
	switch {
	case isSecret && s.rest() != "":
		inner = hidden
	case isSecret:
		inner = credentials
	}
	if inner >= headers && s.block == plain {
		s.block, s.blockIndent = inner, indent
	}
	s.at = len(s.line)
}

// hideInString looks for secrets in the string that was just read, from its opening quote.
func (s *scanner) hideInString(open int) {
	end, _ := closingQuote(s.line, open)
	if inside := s.line[min(open+1, end):end]; hasEscapes(inside) {
		s.found = findEscaped(s.found, inside, s.offset+open+1)
	} else {
		s.hideInText(open+1, end)
	}
	s.hideInText(end, max(end, s.at))
}

// hideScalar hides the value at the current position, and leaves its quotes in sight.
func (s *scanner) hideScalar() {
	rest := s.rest()
	if strings.HasPrefix(rest, `"""`) || strings.HasPrefix(rest, "'''") {
		s.closer = rest[:3]
		s.at += len(s.closer)
		s.hideUntilCloser()
		return
	}
	if !isQuote(s.peek()) {
		s.unfinished = rest == ""
		s.hideRest()
		return
	}
	end, closed := closingQuote(s.line, s.at)
	s.at++
	if !closed || !s.endsValue(end+1) {
		s.unfinished = !closed
		s.hideRest()
		return
	}
	s.hide(s.at, end)
	s.at = end + 1
}

// endsValue reports whether what stands at an offset may follow a value. If not, the quote before
// it was a part of the secret.
func (s *scanner) endsValue(offset int) bool {
	after := s.line[offset:]
	next := strings.TrimLeft(after, " \t")
	return next == "" || next[0] == '#' && next != after ||
		len(s.open) > 0 && strings.ContainsRune(",]}", rune(next[0]))
}

func (s *scanner) hideUntilCloser() {
	for end := s.at; end < len(s.line); end++ {
		switch {
		case s.closer == `"""` && s.line[end] == '\\':
			end++
		case strings.HasPrefix(s.line[end:], s.closer) && !strings.HasPrefix(s.line[end+1:], s.closer):
			s.hide(s.at, end)
			s.at, s.closer = end+len(s.closer), ""
			return
		}
	}
	s.hideRest()
}

// garbledValue returns where the value of a TOML pair starts, if the line may hold a secret and is
// so broken that its strings cannot be told from its keys. Otherwise it returns 0.
func (s *scanner) garbledValue() int {
	pair := s.rest()
	key, value, _ := strings.Cut(pair, "=")
	isOneLinePair := strings.Contains(value, `"`) && !text.ContainsAny(key, ": ", "{") && !text.ContainsAny(value, `"""`, "'''")
	if s.inComment || s.closer != "" || !isOneLinePair || strings.Contains(value, "{{") {
		return 0
	}
	quotesPairUp := strings.Count(pair, `"`)%2 == 0 && strings.Count(key, "'")%2 == 0
	if quotesPairUp && !strings.Contains(value, "{") ||
		s.scope() < headers && !text.ContainsAny(letters(pair), "auth", "pass", "token", "secret", "@") {
		return 0
	}
	if _, err := tomldoc.Parse(&source.File{Data: []byte(strings.TrimSuffix(pair, ","))}, tomldoc.V24); err == nil {
		return 0
	}
	value = strings.TrimLeft(value, " \t")
	if s.scope().hides(strings.TrimSpace(key)) {
		value = strings.TrimPrefix(value, `"`)
	}
	return len(s.line) - len(value)
}

// hideFrom hides the line from an offset on, in the place of the secrets found there since a count.
func (s *scanner) hideFrom(start, known int) {
	for len(s.found) > known && s.found[len(s.found)-1].start >= s.offset+start {
		s.found = s.found[:len(s.found)-1]
	}
	s.hide(start, len(s.line))
}
