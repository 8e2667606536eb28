package reference

import (
	"fmt"
	"slices"
	"strings"

	"ctrdlint/internal/profile"
	"ctrdlint/internal/show"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge/keypath"
	"ctrdlint/merge/release"
)

// mostValues is the number of values that a card lists.
const mostValues = 8

// Card is an entry as people read it. In its sentences, code stands between backticks.
type Card struct {
	Name    string `json:"name"`
	Meaning string `json:"meaning"`
	Facts   []Fact `json:"facts"`
}

// Fact is one line of a card. One with no label continues the one before.
type Fact struct {
	Label string `json:"label"`
	Text  string `json:"text"`
}

// Card describes the entry on a release. A release that lacks the key gets the facts of the last one that has it.
func (e *Entry) Card(asked release.Release) Card {
	releases, rel := e.Releases(), asked
	shape, has := e.On(rel)
	if !has {
		rel = e.lastRelease()
		shape, _ = e.On(rel)
	}
	version := profile.Of(rel).ConfigVersion
	card := Card{Name: Spell(e.In(version)), Meaning: e.Meaning}
	add := func(label, text string) {
		if text != "" {
			card.Facts = append(card.Facts, Fact{label, text})
		}
	}
	add("file", string(e.File))
	add("type", shape.Type.Words())
	add("values", e.valuesInWords(rel))
	if shape.Default != nil {
		add("default", code(shape.Default))
		for _, other := range e.defaults(code(shape.Default)) {
			add("", other)
		}
	}
	if has {
		add("releases", spell(releases))
	} else {
		add("releases", spell(releases)+"; containerd "+asked.String()+" does not have it")
	}
	add("deprecated", e.endInWords())
	for _, other := range e.otherNames(version) {
		add(other.Label, "`"+other.Text+"`")
	}
	return card
}

// Spell returns a key in TOML's dotted form, with a bare * for each name of the user's choice.
func Spell(key keypath.Key) string { return strings.ReplaceAll(key.String(), `"*"`, Any) }

func code(value any) string { return "`" + tomldoc.Format(value) + "`" }

func (e *Entry) valuesInWords(rel release.Release) string {
	values, only := e.Values(rel)
	if len(values) == 0 || len(values) > 2*mostValues {
		return ""
	}
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = code(value)
	}
	if only {
		return "one of " + strings.Join(words, ", ")
	}
	return "such as " + show.ListUpTo(words, mostValues)
}

// defaults returns each default that the key has had, except one, with its releases.
func (e *Entry) defaults(except string) []string {
	var order []string
	releases := map[string][]release.Release{}
	for _, rel := range everyRelease() {
		if shape, _ := e.On(rel); shape.Default != nil && code(shape.Default) != except {
			value := code(shape.Default)
			if releases[value] == nil {
				order = append(order, value)
			}
			releases[value] = append(releases[value], rel)
		}
	}
	for i, value := range order {
		order[i] = value + " in " + spell(releases[value])
	}
	return order
}

// endInWords says which releases warn of the key, and what to do instead.
func (e *Entry) endInWords() string {
	end := e.Deprecation()
	if end == nil {
		return ""
	}
	warning := slices.DeleteFunc(e.Releases(), func(rel release.Release) bool { return !end.Deprecated.Has(rel) })
	if len(warning) == 0 {
		return end.Instead
	}
	return "in " + spell(warning) + "; " + end.Instead
}

// otherNames returns the names that differ from that in a config version, each with the versions that use it.
// Version 1 is left out, since it only shortens the names of plugins.
func (e *Entry) otherNames(version int) []Fact {
	newest := profile.Of(e.lastRelease()).ConfigVersion
	var names []Fact
	for first := 2; first <= newest; first++ {
		name, last := e.In(first), first
		for last < newest && slices.Equal(e.In(last+1), name) {
			last++
		}
		label := fmt.Sprintf("in versions %d to %d", first, last)
		if first == last {
			label = fmt.Sprintf("in version %d", first)
		}
		if !slices.Equal(name, e.In(version)) {
			names = append(names, Fact{label, Spell(name)})
		}
		first = last
	}
	return names
}
