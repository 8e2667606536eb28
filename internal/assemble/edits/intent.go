package edits

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge"
)

// assignment is a line that sets a key. An edit's text has no table, so only the key's last name is known.
type assignment struct {
	// newest is what config version 3 calls the key.
	name, newest string
	// value is in the form that plain gives it.
	value string
}

// assignmentOn reads a line by hand, since the rules ask about every line of a default config, on each release.
func assignmentOn(line string) (assignment, bool) {
	const longest = 1000
	key, value, _ := strings.Cut(line, "=")
	key, value = strings.TrimSpace(key), strings.TrimSpace(value)
	if len(line) > longest || value == "" || strings.ContainsAny(key, " \t\n#") || strings.Contains(value, "\n") {
		return assignment{}, false
	}
	name := strings.Trim(key[strings.LastIndexByte(key, '.')+1:], `"'`)
	if !isName(name) {
		return assignment{}, false
	}
	for _, comment := range []string{" #", "\t#"} {
		value, _, _ = strings.Cut(value, comment)
	}
	return assign(name, strings.TrimSpace(value)), true
}

func isName(word string) bool {
	const first = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	return word != "" && strings.Contains(first, word[:1]) && strings.TrimLeft(word, first+"0123456789-") == ""
}

func assignmentsIn(data string) []assignment {
	var found []assignment
	for line := range strings.Lines(data) {
		each, ok := assignmentOn(line)
		if ok {
			found = append(found, each)
		}
	}
	return found
}

// plain drops the quotes and spaces from a value, since releases print those differently.
func plain(value string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(`"' `, r) {
			return -1
		}
		return r
	}, value)
}

var replacementEscape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\g<\w+>|\\.|&`) })

// written returns an edit's text without the escapes of a replacement, and without the groups that it copies.
func written(edit plan.Edit) string {
	const longest = 10000
	return replacementEscape().ReplaceAllStringFunc(edit.Writes.Slice(0, longest).String(), func(escape string) string {
		switch {
		case escape == `\n`:
			return "\n"
		case escape == `\t` || len(escape) != 2 || escape[1] >= '0' && escape[1] <= '9':
			return ""
		}
		return escape[1:]
	})
}

var patternName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\.|\[:\w+:\]|([A-Za-z_]\w{2,})`) })

// namesIn returns the words that a pattern spells out.
func namesIn(pattern string) []string {
	var names []string
	for _, match := range patternName().FindAllStringSubmatch(pattern, -1) {
		if match[1] != "" {
			names = append(names, match[1])
		}
	}
	return names
}

// intent returns the values that an edit is meant to set, as far as its own text shows them.
func intent(edit plan.Edit) []assignment {
	const most = 20
	data := written(edit)
	found := assignmentsIn(data)
	names := namesIn(edit.Pattern)
	// As in s/\(key\) = .*/\1 = value/ and s/\(key = \).*/\1value/.
	value := strings.TrimLeft(data, " =")
	if found == nil && names != nil && value != "" && containsGroup(edit) && !strings.ContainsAny(value, "\n#") {
		return []assignment{assign(names[0], value)}
	}
	// As in /key/s/= false/= true/, where the pattern is the address.
	if found == nil && len(names) == 1 && isValue(value) && !isValue(strings.Trim(edit.Pattern, " =")) {
		return []assignment{assign(names[0], value)}
	}
	return found[:min(len(found), most)]
}

// isValue reports whether a text is a whole boolean, number or string, and so says nothing about its key.
func isValue(data string) bool {
	isString := len(data) > 1 && strings.ContainsRune(`"'`, rune(data[0])) && data[len(data)-1] == data[0]
	return isString || data == "true" || data == "false" || data != "" && strings.Trim(data, "-0123456789") == ""
}

func containsGroup(edit plan.Edit) bool {
	spelled := edit.Writes.String()
	return strings.HasPrefix(spelled, `\1`) || strings.HasPrefix(spelled, `\g<`)
}

// effect returns the values that an edit has set.
func effect(edit plan.Edit) []assignment {
	const most = 20
	var found []assignment
	for _, match := range edit.Matches[:min(len(edit.Matches), most)] {
		if match.After != match.Before {
			found = append(found, assignmentsIn(match.After)...)
		}
	}
	if found == nil && edit.HasMatched() {
		return intent(edit)
	}
	return found
}

// newestName returns what config version 3 calls a key of the CRI plugin.
func newestName(name string) string {
	return keys.Newest(tomldoc.Key{"plugins", keys.FullName("cri"), name}).Last()
}

func assign(name, value string) assignment {
	if name == "bin_dirs" { // The list stands beside the old key, and takes its place.
		return assignment{name, "bin_dir", plain(value)}
	}
	return assignment{name, newestName(name), plain(value)}
}

func (a assignment) setsSameKey(other assignment) bool { return a.newest == other.newest }

// inEffect reports whether the node has a value, under its name or the one that replaced it.
func (o *outcome) inEffect(want assignment) bool {
	isWanted := func(has assignment) bool { return has.value == want.value && want.setsSameKey(has) }
	if slices.ContainsFunc(o.assignments(), isWanted) {
		return true
	}
	return slices.ContainsFunc(o.valuesOf(want.name), func(value *merge.Value) bool {
		// A list of directories serves as well as the one that was asked for.
		return plain(tomldoc.Format(value.Data())) == want.value ||
			want.name == "config_path" && slices.Contains(strings.Split(value.Text(), ":"), want.value)
	})
}

// valuesOf returns the effective values that have a name.
func (o *outcome) valuesOf(name string) []*merge.Value {
	if o.result == nil {
		return nil
	}
	if o.values == nil {
		o.values = map[string][]*merge.Value{}
		for value := range o.result.Config.Leaves() {
			o.values[value.Name()] = append(o.values[value.Name()], value)
		}
	}
	return slices.Concat(o.values[name], o.values[newestName(name)])
}
