// Package secret finds credentials in values, messages and source files, and masks them.
//
// It goes by place where it can: every value of a header or auth table, the user part of a URL, the
// body of a PEM block, what follows a token flag. Elsewhere it goes by the name of the key or
// variable. It looks through escapes and encodings, and Origins leads from a secret in an assembled
// file to the lines that supply it. A template's placeholder is not a secret.
//
// A Set remembers the values that were found so, and those that a reader knows to be secret, and masks them
// wherever else they turn up.
package secret

import (
	"strings"

	"ctrdlint/internal/syntax/tomldoc"
)

// Mask stands for a secret of any length.
const Mask = "<redacted>"

// Value returns a copy of the TOML value at key, with its secrets masked. Empty values stay empty.
func (s *Set) Value(key tomldoc.Key, data any) any {
	within := plain
	for _, name := range key[:max(0, len(key)-1)] {
		within = within.enter(name)
	}
	return s.redact(within, key.Last(), data)
}

func (s *Set) redact(within scope, name string, data any) any {
	switch value := data.(type) {
	case nil, bool:
		return data
	case map[string]any:
		table, inner := make(map[string]any, len(value)), within.enter(name)
		for member, item := range value {
			table[member] = s.redact(inner, member, item)
		}
		return table
	case []any:
		return s.redactItems(within, name, value)
	}
	text, isText := data.(string)
	if data != "" && within.hides(name) && !isPlaceholder(text) {
		return Mask
	}
	if isText && strings.Contains(text, "\n") {
		return s.Known(string(File([]byte(text))))
	}
	if quoted := `"` + text + `"`; isText && s.Known(quoted) == `"`+Mask+`"` {
		return Mask
	}
	if isText {
		return s.Text(text)
	}
	return data
}

func (s *Set) redactItems(within scope, name string, items []any) []any {
	redacted, afterFlag := make([]any, len(items)), false
	for i, item := range items {
		if afterFlag {
			redacted[i] = s.redact(hidden, name, item)
		} else {
			redacted[i] = s.redact(within, name, item)
		}
		text, _ := item.(string)
		afterFlag = isSecretFlag(text)
	}
	return redacted
}
