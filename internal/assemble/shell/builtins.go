package shell

import (
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"ctrdlint/internal/text"
)

func (s *Shell) builtin(name string) handler {
	switch name {
	case "true", ":", "trap", "shopt", "umask", "wait", "sleep":
		return func([]text.Text) outcome { return succeeded }
	case "false":
		return func([]text.Text) outcome { return failed }
	case "test":
		return s.test
	case "[":
		return func(args []text.Text) outcome { return s.test(args[:max(len(args)-1, 0)]) }
	case "echo":
		return s.echo
	case "printf":
		return s.printf
	case "exit":
		return func(args []text.Text) outcome { return s.leave(exiting, args) }
	case "return":
		return func(args []text.Text) outcome { return s.leave(returning, args) }
	case "break":
		return func(args []text.Text) outcome { return s.leaveLoop(breaking, args) }
	case "continue":
		return func(args []text.Text) outcome { return s.leaveLoop(continuing, args) }
	case "cd", "pushd", "popd":
		return func(args []text.Text) outcome { return s.changeDir(name, args) }
	case "pwd":
		return func([]text.Text) outcome { s.printLine(s.pathText(s.dir)); return succeeded }
	case "set":
		return s.setOptions
	case "shift":
		return s.shift
	case "unset":
		return s.unset
	case "read", "mapfile", "readarray", "getopts":
		return func(args []text.Text) outcome { return s.readInto(name, args) }
	case "eval":
		return func(args []text.Text) outcome { return s.source(s.parse(s.joinWith(args, s.derive(" ")))) }
	case "source", ".":
		return s.sourceFile
	}
	return nil
}

func (s *Shell) leave(how flow, args []text.Text) outcome {
	s.flow = how
	if len(args) == 0 {
		return s.last
	}
	code, known := integer(args[0])
	if !known {
		return s.undecided()
	}
	result := decided(code == 0)
	result.code = code
	return result
}

func (s *Shell) leaveLoop(how flow, args []text.Text) outcome {
	s.flow, s.levels = how, 1
	if len(args) > 0 {
		s.levels, _ = integer(args[0])
	}
	return succeeded
}

func (s *Shell) changeDir(name string, args []text.Text) outcome {
	operands := parseArguments(args, "", false).operands
	old, last := s.dir, len(s.dirStack)-1
	switch {
	case name == "popd" && last >= 0:
		s.dir, s.dirStack = s.dirStack[last], s.dirStack[:last:last]
	case len(operands) != 1 || operands[0].String() == "-":
		s.dir = unknownDir
	default:
		s.dir = s.resolve(operands[0])
	}
	if name == "pushd" && s.budget.Spend(last*wordCost) {
		s.dirStack = append(s.dirStack[:last+1:last+1], old)
	}
	return succeeded
}

func (s *Shell) setOptions(args []text.Text) outcome {
	words := stringsOf(args)
	for i := 0; i < len(words); i++ {
		word := words[i]
		if word == "--" || word == "" || word[0] != '-' && word[0] != '+' {
			s.args, s.argsKnown = args[i+truth(word == "--"):], true
			break
		}
		long := ""
		if strings.HasSuffix(word, "o") && i+1 < len(words) {
			i++
			long = words[i]
		}
		on := word[0] == '-'
		if strings.Contains(word, "e") || long == "errexit" {
			s.errexit = on
		}
		if strings.Contains(word, "a") || long == "allexport" {
			s.allexport = on
		}
		if long == "pipefail" {
			s.pipefail = on
		}
	}
	return succeeded
}

func (s *Shell) shift(args []text.Text) outcome {
	count := 1
	if len(args) > 0 {
		count, _ = integer(args[0])
	}
	s.args = s.args[min(max(count, 0), len(s.args)):]
	return succeeded
}

func (s *Shell) unset(args []text.Text) outcome {
	for _, name := range parseArguments(args, "", false).operands {
		s.bind(name.String(), &variable{})
	}
	return succeeded
}

// readInto replays the builtins that set variables from their input. Only `read -d ”`, which takes
// a whole here-document, gives a known value.
func (s *Shell) readInto(builtin string, args []text.Text) outcome {
	parsed := parseArguments(args, "d p t n N u i", false)
	isWhole := parsed.has("d") && parsed.value("d").Len() == 0 && len(parsed.operands) == 1
	if builtin == "read" && isWhole && parsed.has("r") && s.in != nil {
		content := s.input()
		if s.vars["IFS"] == nil {
			content = trimRight(content, " \t\n")
			content = content.Slice(content.Len()-len(strings.TrimLeft(content.String(), " \t\n")), content.Len())
		}
		s.set(parsed.operands[0].String(), content)
		return failed
	}
	for _, name := range stringsOf(parsed.operands) {
		if syntax.ValidName(name) {
			s.bind(name, &variable{items: []item{{"0", s.fresh(name)}}})
		}
	}
	return s.undecided()
}

// load returns the script at a path, or nil if its content is not known.
func (s *Shell) load(name text.Text) *script {
	nodePath := s.resolve(name)
	file, found := s.lookUp(nodePath)
	if !found || file.Removed || file.Unknown != "" {
		return nil
	}
	loaded := s.parse(file.Text)
	loaded.location = s.pathText(nodePath)
	if len(file.Text) > 0 {
		loaded.path = s.origins[file.Text[0].Span.File]
	}
	if loaded.path != "" {
		loaded.location = s.pathText(path.Join(repoDir, loaded.path))
	}
	return loaded
}

func (s *Shell) sourceFile(args []text.Text) outcome {
	if len(args) == 0 {
		return failed
	}
	loaded := s.load(args[0])
	if loaded == nil {
		return s.presumed()
	}
	return s.source(loaded)
}
