package tomldoc

import (
	"slices"
	"strings"
)

// Key is a path through nested tables. An item of an array of tables is named by its index, from "0".
type Key []string

// String returns the key in TOML's dotted form.
func (k Key) String() string {
	var text strings.Builder
	for i, name := range k {
		if i > 0 {
			text.WriteByte('.')
		}
		text.WriteString(QuoteName(name))
	}
	return text.String()
}

// HasPrefix reports whether k is prefix or lies below it.
func (k Key) HasPrefix(prefix Key) bool {
	return len(k) >= len(prefix) && slices.Equal(k[:len(prefix)], prefix)
}

// Child returns a new key: k followed by names.
func (k Key) Child(names ...string) Key {
	return append(append(make(Key, 0, len(k)+len(names)), k...), names...)
}

// Last returns the final name, or "" for the empty key.
func (k Key) Last() string {
	if len(k) == 0 {
		return ""
	}
	return k[len(k)-1]
}

// QuoteName spells one part of a key, in quotes unless TOML allows it bare.
func QuoteName(name string) string {
	if name == "" || strings.ContainsFunc(name, func(r rune) bool { return !isBare(r) }) {
		return quote(name)
	}
	return name
}

func isBare(r rune) bool {
	return r == '_' || r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}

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
		if rest = strings.TrimLeft(rest, " \t"); rest == "" {
			return key, true
		}
		if text, ok = strings.CutPrefix(rest, "."); !ok {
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
