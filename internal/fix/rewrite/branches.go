package rewrite

import (
	"slices"
	"strings"

	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// Switch makes a replay take a branch that the repository's variables switch off. It has the conditions that lead
// there, each with one of the same length that has the answer, so that no offset changes.
type Switch struct {
	// Line is the first line of the branch.
	Line  source.Span
	pairs []string
}

// Apply returns a file's content with the branch switched on, wherever the file has its conditions.
func (s Switch) Apply(data []byte) []byte {
	return []byte(strings.NewReplacer(s.pairs...).Replace(string(data)))
}

// Equal reports whether two switches lead to the same branch.
func (s Switch) Equal(other Switch) bool {
	return isSameFile(s.Line, other.Line) && slices.Equal(s.pairs, other.pairs)
}

var (
	condition = pattern(`(?s)^((?:[{%]{2}|<%)?[-+~]?\s*\}?\s*(?:else if|elsif|elif|if|unless) )(.*?)` +
		`(\s*(?:\{\s*)?[-+~]?(?:%\}|\}\}|\}|%>)|;\s*then\s*)$`)
	loopSource = pattern(`(?s)^(\{%[-+]?\s*for .*? in )(.*?)(\s*[-+]?%\})$`)
	whenLine   = pattern(`(?m)^([ \t]*(?:- )?when: )(\S.*?)(\r?)$`)
)

// SwitchOn returns the switch for the branch that holds a line. It reports false if it knows of none.
func SwitchOn(line source.Span) (Switch, bool) {
	s := Switch{Line: line}
	for _, each := range guardsAt(blocksOf(line.File), line.Start) {
		for arm, tag := range each.opening() {
			if match := loopSource().FindStringSubmatch(tag.Text()); match != nil {
				s.set(match, "[u_]", "u_")
			} else if match := condition().FindStringSubmatch(tag.Text()); match != nil {
				s.set(match, constants(tag.Text(), (arm == each.arm) != strings.Contains(match[1], "unless"))...)
			}
		}
	}
	if task, isTask := itemAt(line); isTask {
		for _, match := range whenLine().FindAllStringSubmatch(task.Text(), -1) {
			s.set(match, "1>0")
		}
	}
	return s, len(s.pairs) > 0
}

// constants returns the ways to spell true or false in a tag's dialect, the best first.
func constants(tag string, value bool) []string {
	spellings := map[bool][]string{true: {"true", "1>0", "1"}, false: {"false", "1<0", "0"}}
	switch {
	case strings.HasPrefix(tag, "{{"):
		spellings = map[bool][]string{true: {"1"}, false: {"0"}}
	case !tagPattern().MatchString(tag):
		spellings = map[bool][]string{true: {":"}, false: {"! :"}}
	}
	return spellings[value]
}

// set replaces the second of a match's three groups by the first text that fits in its place.
func (s *Switch) set(match []string, texts ...string) {
	if at := slices.IndexFunc(texts, func(each string) bool { return len(each) <= len(match[2]) }); at >= 0 {
		s.pairs = append(s.pairs, match[0], match[1]+texts[at]+strings.Repeat(" ", len(match[2])-len(texts[at]))+match[3])
	}
}

// Reach is the parts of the repository's files that some nodes are made of, or are edited by.
type Reach map[string][]bool

// Add records the origins of a text.
func (r Reach) Add(content text.Text) {
	for _, piece := range content {
		span := piece.Span
		if span.IsZero() {
			continue
		}
		if len(r[span.File.Name]) < span.End {
			r[span.File.Name] = append(r[span.File.Name], make([]bool, span.End-len(r[span.File.Name]))...)
		}
		for at := span.Start; at < span.End; at++ {
			r[span.File.Name][at] = true
		}
	}
}

// Join adds what another reaches.
func (r Reach) Join(other Reach) {
	for name, flags := range other {
		r[name] = append(r[name], make([]bool, max(len(flags)-len(r[name]), 0))...)
		for at, isReached := range flags {
			r[name][at] = r[name][at] || isReached
		}
	}
}

// Has reports whether the start of a span is reached.
func (r Reach) Has(span source.Span) bool {
	return !span.IsZero() && span.Start < len(r[span.File.Name]) && r[span.File.Name][span.Start]
}

// Missed returns the places at which a file has one of some words, outside comments, and that are not reached.
func (r Reach) Missed(file *source.File, words ...string) []source.Span {
	var missed []source.Span
	data := text.Content(file)
	for at := 0; at < len(data); at = lineEnd(data, at) {
		line := lineAt(data, at)
		for _, word := range words {
			start := strings.Index(line, word)
			if span := spanOf(file, at+start, at+start+len(word)); start >= 0 && !commentLine().MatchString(line) && !r.Has(span) {
				missed = append(missed, span)
				break
			}
		}
	}
	return missed
}
