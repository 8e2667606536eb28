// Package keypath names a place in containerd's config.
package keypath

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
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
		text.WriteString(quoteName(name))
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

// quoteName spells one part of a key, in quotes unless TOML allows it bare.
func quoteName(name string) string {
	if name == "" || strings.ContainsFunc(name, func(r rune) bool { return !isBare(r) }) {
		return quote(name)
	}
	return name
}

func isBare(r rune) bool {
	return r == '_' || r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}

func quote(text string) string {
	var quoted strings.Builder
	quoted.WriteByte('"')
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			quoted.WriteByte('\\')
			quoted.WriteRune(r)
		case r == '\n':
			quoted.WriteString(`\n`)
		case r == '\t':
			quoted.WriteString(`\t`)
		case unicode.IsPrint(r):
			quoted.WriteRune(r)
		case r <= math.MaxUint16:
			fmt.Fprintf(&quoted, `\u%04X`, r)
		default:
			fmt.Fprintf(&quoted, `\U%08X`, r)
		}
	}
	quoted.WriteByte('"')
	return quoted.String()
}
