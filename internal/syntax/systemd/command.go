package systemd

import (
	"errors"
	"path"
	"slices"
	"strings"

	nodetext "ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

const maxCommand = 256 << 10

// command is an ExecStart line.
type command struct {
	span  source.Span
	words []text
	// literal is set by the prefix ":", which switches off variables.
	literal bool
}

// parseCommand takes off the prefixes of the program. After "@", the second word is only a name to show.
func parseCommand(line source.Span, words []text) command {
	parsed := command{span: line, words: words}
	if len(words) == 0 {
		return parsed
	}
	program := string(words[0].data)
	prefixes := program[:len(program)-len(strings.TrimLeft(program, "-@:+!"))]
	words[0] = words[0].slice(len(prefixes), len(program))
	parsed.literal = strings.Contains(prefixes, ":")
	if strings.Contains(prefixes, "@") && len(words) > 1 {
		parsed.words = slices.Delete(words, 1, 2)
	}
	return parsed
}

// Start returns the ExecStart line that counts, or no place if the tree has none.
func (s *Service) Start() source.Span { return s.command.span }

// HasArguments reports whether ExecStart has more than a program. A package's bare unit is there for a
// drop-in to complete.
func (s *Service) HasArguments() bool { return len(s.command.words) > 1 }

// Runs reports whether ExecStart names a program, also behind a wrapper such as env.
func (s *Service) Runs(program string) bool { return s.positionOf(program) >= 0 }

// RunsAnother reports whether the service has a command line, and that is not a program's.
func (s *Service) RunsAnother(program string) bool {
	return len(s.command.words) > 0 && !s.Runs(program)
}

func (s *Service) positionOf(program string) int {
	for i, field := range s.command.words {
		word := string(field.data)
		if strings.HasPrefix(word, "-") {
			break
		}
		if path.Base(word) == program && !strings.Contains(word, "=") {
			return i
		}
	}
	return -1
}

// Arguments returns what ExecStart passes to a program, with variables expanded, and whether all of it is
// known. If it runs something else, such as a script, those arguments are returned as not known.
func (s *Service) Arguments(program string) (arguments []Word, known bool) {
	expansion := expansion{Service: s, known: s.Runs(program)}
	first := max(s.positionOf(program), 0) + 1
	for _, field := range s.command.words[min(first, len(s.command.words)):] {
		arguments = append(arguments, expansion.expand(field)...)
	}
	return arguments, expansion.known
}

// expansion replaces the variables of one command line.
type expansion struct {
	*Service

	known bool
	size  int
}

// expand splits a whole word $NAME at blanks, and puts ${NAME} into its word.
func (e *expansion) expand(field text) []Word {
	word := field.word()
	e.known = e.known && !isTemplate(field.data)
	if e.command.literal {
		return []Word{word}
	}
	if name, found := strings.CutPrefix(word.Text, "$"); found && strings.IndexAny(name, "{$") != 0 {
		value, _ := e.value(name)
		return value.words()
	}
	pieces := strings.Split(word.Text, "$$")
	for i, piece := range pieces {
		pieces[i] = e.expandBraces(piece, word.Span)
	}
	word.Text = strings.Join(pieces, "$")
	return []Word{word}
}

func (e *expansion) expandBraces(word string, at source.Span) string {
	var expanded strings.Builder
	for {
		before, rest, _ := strings.Cut(word, "${")
		name, after, closed := strings.Cut(rest, "}")
		if !closed {
			return expanded.String() + word
		}
		expanded.WriteString(before)
		if value, known := e.value(name); known {
			expanded.Write(value.data)
		} else {
			expanded.WriteString(nodetext.Placeholder(name, at).String())
		}
		word = after
	}
}

// value returns a variable, and false if a file that the tree lacks may set it.
func (e *expansion) value(name string) (text, bool) {
	value, set := e.variables[name]
	known := set || !e.fileMissing
	e.known = e.known && known && !isTemplate(value.data)
	e.size += len(value.data)
	if e.size > maxCommand {
		e.files.Fail(e.First.Path, errors.New("expands to a command line over the limit of 256 KiB"))
		return text{}, true
	}
	return value, known
}

// Flags returns the values given to a flag, as NAME=VALUE or NAME VALUE, under any of its names.
// An underscore in a name counts as a hyphen, as it does for the kubelet.
func Flags(arguments []Word, names ...string) []Word {
	var values []Word
	for i, argument := range arguments {
		name, value, joined := strings.Cut(argument.Text, "=")
		switch {
		case !slices.Contains(names, strings.ReplaceAll(name, "_", "-")):
		case joined:
			values = append(values, Word{Text: value, Span: argument.Span})
		case i+1 < len(arguments):
			values = append(values, arguments[i+1])
		}
	}
	return values
}

// PathOf returns the word of ExecStart that names a program, or "".
func (s *Service) PathOf(program string) string {
	if !s.Runs(program) {
		return ""
	}
	return string(s.command.words[s.positionOf(program)].data)
}
