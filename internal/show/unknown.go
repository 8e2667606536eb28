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
	var out strings.Builder
	isBare := func(r rune) bool { return text.IsNameRune(r) || r == '-' }
	for line != "" {
		word := line[:len(line)-len(strings.TrimLeftFunc(line, isBare))]
		rest := strings.TrimLeftFunc(line[len(word):], func(r rune) bool { return !isBare(r) })
		between, shown := line[len(word):len(line)-len(rest)], spellUnknowns(word)
		if shown != word && isKeyPart(out.String(), between) {
			shown = `"` + shown + `"`
		}
		out.WriteString(shown + between)
		line = rest
	}
	return out.String()
}

// spellUnknowns rewrites the placeholders in one word. The last may have been cut short.
func spellUnknowns(word string) string {
	prefix := strings.TrimSuffix(text.Placeholder("", source.Span{}).String(), "__")
	before, rest, found := strings.Cut(word, prefix)
	if !found {
		return word
	}
	name, rest, _ := strings.Cut(rest, "__")
	return before + "<" + strings.TrimSuffix("unknown: "+name, ": ") + ">" + spellUnknowns(rest)
}

// isKeyPart reports whether the word between two texts is a bare part of a key in a line of TOML.
func isKeyPart(before, after string) bool {
	start := strings.TrimLeft(before[strings.LastIndexByte(before, '\n')+1:], " ")
	if strings.Count(start, `"`)%2 == 1 || strings.Count(start, "'")%2 == 1 {
		return false
	}
	inHeader := strings.HasPrefix(start, "[") && (strings.HasPrefix(after, ".") || strings.HasPrefix(after, "]"))
	startsPair := start == "" || strings.HasSuffix(start, "{ ") || strings.HasSuffix(start, ", ")
	return inHeader || startsPair && strings.HasPrefix(after, " = ")
}
