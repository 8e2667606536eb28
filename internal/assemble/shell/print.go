package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"ctrdlint/internal/text"
)

func (s *Shell) echo(args []text.Text) outcome {
	ending, interprets := s.derive("\n"), s.isDash() != Failure
	for len(args) > 0 {
		flags, isOption := strings.CutPrefix(args[0].String(), "-")
		if !isOption || flags == "" || strings.Trim(flags, "neE") != "" {
			break
		}
		// dash knows one -n, and prints any other option.
		if (flags != "n" || ending == nil) && s.failsInDash() {
			break
		}
		if strings.Contains(flags, "n") {
			ending = nil
		}
		last := strings.LastIndexAny(flags, "eE")
		if last >= 0 {
			interprets = flags[last] == 'e'
		}
		args = args[1:]
	}
	line := s.joinWith(args, s.derive(" "))
	if interprets {
		line = s.escapes(line, `\`)
	}
	s.print(line, ending)
	return succeeded
}

// escapes replaces backslash escapes. plain lists the bytes that stand for themselves after one.
func (s *Shell) escapes(content text.Text, plain string) text.Text {
	c := s.cutter(content)
	var result text.Text
	start := 0
	for at := 0; at+1 < len(c.data); at++ {
		if c.data[at] != '\\' || !s.budget.Spend(2*wordCost) {
			continue
		}
		char, escape := c.data[at+1], c.cut(at, at+2)
		control := strings.IndexByte("abefnrtv", char)
		switch {
		case control >= 0:
			escape = text.Derive("\a\b\x1b\f\n\r\t\v"[control:control+1], escape.Origin())
		case strings.IndexByte(plain, char) >= 0:
			escape = escape.Slice(1, 2)
		case strings.IndexByte("01234567cxuUE?", char) >= 0:
			escape = s.fresh("escape")
		}
		result, start = append(append(result, c.cut(start, at)...), escape...), at+2
		at++
	}
	return append(result, c.cut(start, len(c.data))...)
}

func (s *Shell) printf(args []text.Text) outcome {
	target := ""
	if len(args) > 1 && args[0].String() == "-v" {
		target, args = args[1].String(), args[2:]
	}
	if len(args) > 0 && args[0].String() == "--" {
		args = args[1:]
	}
	if len(args) == 0 {
		return failed
	}
	var result text.Text
	for format, rest := args[0], args[1:]; s.budget >= 0; {
		once, used := s.format(format, rest)
		result, rest = append(result, once...), rest[min(used, len(rest)):]
		if used == 0 || len(rest) == 0 {
			break
		}
	}
	if syntax.ValidName(target) {
		s.set(target, result)
	} else {
		s.print(result)
	}
	return succeeded
}

// format fills in printf's format once, and returns how many arguments that took.
func (s *Shell) format(format text.Text, args []text.Text) (result text.Text, used int) {
	c := s.cutter(format)
	for start := 0; s.budget.Spend(2 * wordCost); {
		length := strings.IndexByte(c.data[start:], '%')
		if length < 0 {
			return append(result, s.escapes(c.cut(start, len(c.data)), `\'"`)...), used
		}
		at := start + length
		result = append(result, s.escapes(c.cut(start, at), `\'"`)...)
		start = min(len(c.data)-len(strings.TrimLeft(c.data[at+1:], "-+ #.0123456789"))+1, len(c.data))
		verb := c.data[at+1 : start]
		if verb == "%" {
			result = append(result, c.cut(at, at+1)...)
			continue
		}
		var arg text.Text
		if used < len(args) {
			arg = s.join(args[used])
		}
		used++
		_, isNumber := integer(arg)
		switch {
		case verb == "b":
			arg = s.escapes(arg, `\`)
		case verb != "s" && (verb != "d" || !isNumber):
			arg = s.fresh("printf")
		}
		result = append(result, arg...)
	}
	return nil, 0
}
