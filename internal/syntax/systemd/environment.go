package systemd

import (
	"errors"
	"slices"
	"strings"

	"ctrdlint/merge/source"
)

const maxEnvironmentFiles = 32

// Sets reports whether the environment has a variable, even an empty one.
func (s *Service) Sets(name string) bool {
	_, set := s.variables[name]
	return set
}

// Variable returns the words of an environment variable.
func (s *Service) Variable(name string) []Word { return s.variables[name].words() }

// ReadEnvironment takes in optional environment files, whose variables beat those set before.
func (s *Service) ReadEnvironment(nodePaths ...string) {
	for _, nodePath := range nodePaths {
		s.readEnvironmentFile(nodePath)
	}
}

// readEnvironmentFiles takes in those that the unit names. A leading "-" makes one optional.
func (s *Service) readEnvironmentFiles(names []Word) {
	count := 0
	for _, name := range names {
		pattern, optional := strings.CutPrefix(name.Text, "-")
		nodePaths := []string{pattern}
		if strings.ContainsAny(pattern, "*?[") {
			nodePaths = s.files.Glob(pattern)
		}
		count += len(nodePaths)
		if count > maxEnvironmentFiles {
			s.files.Fail(s.First.Path, errors.New("names more than the limit of 32 environment files"))
			return
		}
		found := false
		for _, nodePath := range nodePaths {
			found = s.readEnvironmentFile(nodePath) || found
		}
		s.fileMissing = s.fileMissing || !found
		if !found && !optional && !isTemplate([]byte(pattern)) {
			s.Missing = append(s.Missing, name)
		}
	}
}

func (s *Service) readEnvironmentFile(nodePath string) bool {
	file := s.read(nodePath)
	if file == nil {
		return false
	}
	for scanner := (environmentScanner{file: file}); scanner.at < len(file.Data); {
		name, value, found := scanner.assignment()
		switch rest, exported := strings.CutPrefix(name.Text, "export "); {
		case !found || isTemplate([]byte(name.Text)):
		case isVariableName(name.Text):
			s.variables[name.Text] = value
		case exported:
			s.ignore(name.Span, rest, "an environment file is not a shell script", "delete the word export")
		case strings.HasPrefix(name.Text, "\uFEFF"):
			s.ignore(name.Span, "mark", "the file starts with a byte order mark", "save it as UTF-8 without one")
		}
	}
	return true
}

func isVariableName(name string) bool {
	isOdd := func(b byte) bool { return !isAlphanumeric(b) && b != '_' }
	return name != "" && strings.IndexAny(name, "0123456789") != 0 && !slices.ContainsFunc([]byte(name), isOdd)
}

// environmentScanner reads an environment file. Quotes count only at the start of a value or after
// another quoted part, and a # after the value is part of it.
type environmentScanner struct {
	file *source.File
	at   int
}

// next returns the next byte, or a line break at the end of the file.
func (s *environmentScanner) next() byte {
	if s.at >= len(s.file.Data) {
		return '\n'
	}
	return s.file.Data[s.at]
}

func (s *environmentScanner) skip(bytes string) {
	for s.at < len(s.file.Data) && strings.IndexByte(bytes, s.next()) >= 0 {
		s.at++
	}
}

// until takes the text up to one of some bytes. A backslash before a line break joins two lines, and
// escapes reports which other bytes it protects.
func (s *environmentScanner) until(stops string, escapes func(byte) bool, into *text) {
	for ; s.at < len(s.file.Data) && strings.IndexByte(stops, s.next()) < 0; s.at++ {
		if s.next() == '\\' && escapes != nil && s.at+1 < len(s.file.Data) {
			if escaped := s.file.Data[s.at+1]; escaped == '\n' {
				s.at++
				continue
			} else if escapes(escaped) {
				s.at++
			}
		}
		into.push(s.next(), s.at)
	}
}

// assignment reads one entry. It returns false for a comment, or a line with no equals sign.
func (s *environmentScanner) assignment() (name Word, value text, found bool) {
	s.skip(blanks)
	key := text{file: s.file}
	if isComment(s.next()) {
		s.until("\r\n", nil, &key)
		return name, value, false
	}
	s.until("=\r\n", nil, &key)
	if s.next() != '=' {
		return name, value, false
	}
	s.at++
	value.file = s.file
	for s.skip(" \t"); s.next() == '"' || s.next() == '\''; s.skip(" \t") {
		quote := s.next()
		s.at++
		if quote == '"' {
			s.until(`"`, func(b byte) bool { return strings.IndexByte("\"\\`$", b) >= 0 }, &value)
		} else {
			s.until("'", nil, &value)
		}
		s.at++
	}
	s.until("\r\n", func(byte) bool { return true }, &value)
	return key.trimmed().word(), value.trimmed(), true
}
