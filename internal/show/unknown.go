package show

import (
	"strings"

	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// Unknowns spells each placeholder for text that the files do not give as <unknown: NAME>. One that stands as a
// bare part of a TOML key gets quotes.
func Unknowns(line string) string {
	if !text.HasPlaceholder(line) {
		return line
	}
	prefix := strings.TrimSuffix(text.Placeholder("", source.Span{}).String(), "__")
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(line, prefix)
		if out.WriteString(before); !found {
			return out.String()
		}
		word := rest[:len(rest)-len(strings.TrimLeftFunc(rest, text.IsNameRune))]
		name, _, _ := strings.Cut(word, "__")
		line = strings.TrimPrefix(rest[len(name):], "__")
		shown := "<" + strings.TrimSuffix("unknown: "+name, ": ") + ">"
		if isBareKey(out.String(), line) {
			shown = `"` + shown + `"`
		}
		out.WriteString(shown)
	}
}

// isBareKey reports whether what stands between two texts is a whole part of a key in a line of TOML.
func isBareKey(before, after string) bool {
	start := strings.TrimLeft(before[strings.LastIndexByte(before, '\n')+1:], " ")
	isHeader := strings.HasPrefix(start, "[") && strings.Count(start, `"`)%2 == 0 && strings.HasSuffix(start, ".")
	return isHeader && (strings.HasPrefix(after, ".") || strings.HasPrefix(after, "]")) ||
		start == "" && strings.HasPrefix(after, " = ")
}
