package tomldoc

import (
	"strings"

	"ctrdlint/merge/keypath"
)

// Key is a path through nested tables.
type Key = keypath.Key

// QuoteName spells one part of a key, in quotes unless TOML allows it bare.
func QuoteName(name string) string { return Key{name}.String() }

// ParseKey splits a dotted key as people type it: parts may be quoted, and bare parts may hold
// any character but a dot. It reports false for an empty part or an open quote.
func ParseKey(text string) (Key, bool) {
	var key Key
	for {
		text = strings.TrimLeft(text, " \t")
		name, rest, ok := cutName(text)
		if !ok {
			return nil, false
		}
		key = append(key, name)
		rest = strings.TrimLeft(rest, " \t")
		if rest == "" {
			return key, true
		}
		text, ok = strings.CutPrefix(rest, ".")
		if !ok {
			return nil, false
		}
	}
}

func cutName(text string) (name, rest string, ok bool) {
	if text != "" && (text[0] == '"' || text[0] == '\'') {
		return strings.Cut(text[1:], text[:1])
	}
	end := strings.IndexByte(text, '.')
	if end < 0 {
		end = len(text)
	}
	name = strings.TrimRight(text[:end], " \t")
	return name, text[end:], name != ""
}
