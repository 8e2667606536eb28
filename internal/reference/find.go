package reference

import (
	"slices"
	"strings"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge/keypath"
	"ctrdlint/merge/release"
)

// Find returns the entries whose key, in any config version, ends in a query.
func Find(query string) []*Entry {
	pattern, ok := tomldoc.ParseKey(query)
	if !ok {
		return nil
	}
	for _, match := range []func(key, pattern keypath.Key) (keypath.Key, bool){profile.Match, profile.MatchFold} {
		found := slices.DeleteFunc(slices.Clone(Entries()), func(entry *Entry) bool {
			return !entry.endsIn(pattern, match) || len(entry.Releases()) == 0
		})
		if own := slices.DeleteFunc(slices.Clone(found), (*Entry).isSecondBest); len(own) > 0 {
			return own
		} else if len(found) > 0 {
			return found
		}
	}
	return nil
}

// isSecondBest reports whether a search leaves the entry out if it finds another.
func (e *Entry) isSecondBest() bool {
	return e.isShared || e.Key.Last() == Any || len(e.Key) > 4 && keys.HandlerOfOldTable(e.Key[3]) != ""
}

// endsIn reports whether the key ends in a pattern, which may give names where the key has Any.
func (e *Entry) endsIn(pattern keypath.Key, match func(key, pattern keypath.Key) (keypath.Key, bool)) bool {
	key := slices.Clone(e.Key)
	for back := 1; back < min(len(pattern), len(key)+1); back++ {
		if key[len(key)-back] == Any {
			key[len(key)-back] = pattern[len(pattern)-back]
		}
	}
	// A runtime's name alone is enough before one of its keys, as in runc.options.
	if first := len(key) - len(pattern); len(pattern) > 1 && first > 0 && key[first] == Any && key[first-1] == "runtimes" {
		key[first] = pattern[0]
	}
	if slices.Equal(key, keypath.Key{"plugins", keys.CRI}) {
		return strings.HasSuffix("."+strings.Join(key, "."), "."+strings.Join(pattern, "."))
	}
	_, matches := match(key, pattern)
	return matches
}

// Members returns the names of a table's keys on a release. For a map of tables, they are those of an entry.
func (e *Entry) Members(rel release.Release) []string {
	version := profile.Of(rel).ConfigVersion
	table := Tree(e.File, rel, version).At(e.In(version))
	if table == nil {
		return nil
	}
	if item := table.Members[Any]; item != nil && item.Type.IsTable() {
		table = item
	}
	return slices.DeleteFunc(table.Names(), func(name string) bool { return name == Any })
}

// Search returns the entries that have every word of a query, in any letter case: first those that are called so,
// then those with the one word in their path or the very phrase in their meaning, and last the others.
func Search(query string) []*Entry {
	words := strings.Fields(strings.ToLower(query))
	holds := func(text string) bool {
		text = strings.ToLower(text)
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	}
	var ranks [3][]*Entry
	for _, entry := range Entries() {
		paths := string(entry.File) + " " + Spell(entry.Key) + " " + Spell(entry.In(2))
		switch {
		case entry.isShared || !holds(paths+" "+entry.Meaning):
		case holds(entry.Key.Last() + " " + entry.In(2).Last()):
			ranks[0] = append(ranks[0], entry)
		case holds(paths) && len(words) == 1 || len(words) > 1 && strings.Contains(entry.Meaning, query):
			ranks[1] = append(ranks[1], entry)
		default:
			ranks[2] = append(ranks[2], entry)
		}
	}
	return slices.Concat(ranks[:]...)
}
