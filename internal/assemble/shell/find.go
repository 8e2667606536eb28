package shell

import (
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/recognize"
	"ctrdlint/internal/text"
)

// search is the part of find's expression that picks files.
type search struct {
	// tests take a path from the starting directory.
	tests []func(name string) bool
	// isExact says that the tests are all that the expression has.
	isExact bool
}

// parseSearch reads the tests up to the first action, and returns that with its words.
func parseSearch(words []text.Text) (search, []text.Text) {
	found := search{isExact: true}
	for negated := false; len(words) > 0; words = words[1:] {
		word := words[0].String()
		switch {
		case isAmong(word, "-exec -execdir -delete -print -print0"):
			return found, words
		case word == "!" || word == "-not":
			negated = true
		case len(words) > 1 && isAmong(word, "-name -type -maxdepth -mindepth"):
			test, isNegated := searchTest(word, words[1]), negated
			found.isExact = found.isExact && test != nil
			found.tests = append(found.tests, func(name string) bool { return test(name) != isNegated })
			words, negated = words[1:], false
		default:
			found.isExact = false
		}
	}
	return found, nil
}

// searchTest returns nil for a test that is not modelled.
func searchTest(option string, operand text.Text) func(name string) bool {
	number, isNumber := integer(operand)
	switch {
	case option == "-name" && operand.IsKnown():
		return func(name string) bool {
			matches, _ := path.Match(operand.String(), path.Base(name))
			return matches
		}
	case option == "-type" && operand.String() == "f":
		return func(string) bool { return true }
	case option == "-maxdepth" && isNumber:
		return func(name string) bool { return strings.Count(name, "/") < number }
	case option == "-mindepth" && isNumber:
		return func(name string) bool { return strings.Count(name, "/")+1 >= number }
	}
	return nil
}

// find replays a search of one directory, over the files that are known.
func (s *Shell) find(args []text.Text) outcome {
	if len(args) == 0 {
		return s.unknownOutput("find", args)
	}
	picks, action := parseSearch(args[1:])
	var found []text.Text
	isKnown := false
	if picks.isExact {
		found, isKnown = s.picked(args[0], picks)
	}
	if !isKnown {
		name := s.outputOf("find", args, "its content is the output of find, which ctrdlint does not model")
		found = []text.Text{name}
	}
	switch verb := text.Concat(action[:min(len(action), 1)]...).String(); verb {
	case "-delete":
		s.remove(found)
	case "-exec", "-execdir":
		end := slices.IndexFunc(action, func(word text.Text) bool { return isAmong(word.String(), "; +") })
		for _, name := range found {
			s.invoke(s.replaceWord(action[1:max(end, 1)], "{}", name))
		}
	default:
		s.print(s.joinLines(found))
	}
	return s.presumed()
}

// picked returns the files that a search finds, and false if it may find others that matter as much.
func (s *Shell) picked(start text.Text, picks search) ([]text.Text, bool) {
	dir := s.resolve(start)
	names := s.below(dir)
	hasFiles := len(names) > 0
	_, isConfigKnown := s.node.File(plan.DefaultConfig)
	if name, isBelow := strings.CutPrefix(plan.DefaultConfig, dir+"/"); isBelow && !isConfigKnown && s.node.Base == nil {
		names = append(names, name)
	}
	var found []text.Text
	hasConfig := false
	for _, name := range names {
		if !slices.ContainsFunc(picks.tests, func(test func(string) bool) bool { return !test(name) }) {
			found = append(found, s.join(trimRight(start, "/"), s.derive("/"+name)))
			hasConfig = hasConfig || pathWeight(name) > 0
		}
	}
	return found, hasConfig || hasFiles && recognize.IsConfigDir(dir)
}

// replaceWord puts a value wherever some words hold a marker.
func (s *Shell) replaceWord(words []text.Text, marker string, value text.Text) []text.Text {
	replaced := make([]text.Text, len(words))
	for i, word := range words {
		var parts []text.Text
		start := 0
		for part := range strings.SplitSeq(word.String(), marker) {
			parts, start = append(parts, word.Slice(start, start+len(part))), start+len(part)+len(marker)
		}
		replaced[i] = s.joinWith(parts, value)
	}
	return replaced
}

// xargs replays a command on the lines of the input.
func (s *Shell) xargs(args []text.Text) outcome {
	parsed := parseArguments(args, "I n P L d a", true)
	content := s.input()
	if len(parsed.operands) == 0 || !parsed.only("I n P r t 0 no-run-if-empty") || strings.ContainsAny(content.String(), `"'\`) {
		content = s.partOf("words", content)
	}
	if len(parsed.operands) == 0 {
		s.printLine(content)
		return s.presumed()
	}
	if marker := parsed.value("I").String(); marker != "" {
		for _, line := range s.splitLines(content) {
			s.invoke(s.replaceWord(parsed.operands, marker, line))
		}
		return s.presumed()
	}
	var words splitter
	s.splitValue(&words, content)
	step := len(words.fields)
	if count, isCounted := integer(parsed.value("n")); isCounted {
		step = count
	}
	for some := range slices.Chunk(words.fields, max(step, 1)) {
		s.invoke(slices.Concat(parsed.operands, some))
	}
	return s.presumed()
}
