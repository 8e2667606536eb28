package secret

import (
	"strings"
	"unicode/utf8"

	"ctrdlint/internal/text"
)

// findPEM finds the body of each PEM block. One with no end takes the rest of the text.
func findPEM(text string) Ranges {
	const dashes = "-----"
	var found Ranges
	for rest := text; ; {
		_, label, opens := strings.Cut(rest, dashes+"BEGIN ")
		_, rest, _ = strings.Cut(label, dashes)
		if !opens {
			return found
		}
		start := len(text) - len(rest)
		body, _, _ := strings.Cut(rest, dashes+"END ")
		rest = rest[len(body):]
		found = found.add(start, start+len(strings.TrimRight(body, " \t")))
	}
}

func hasEscapes(inside string) bool { return text.ContainsAny(inside, `\"`, `\n`) }

// findEscaped appends the secrets of a file that is spelt as one string, which starts at offset.
// Spaces stand in for the backslashes, so that every byte keeps its place.
func findEscaped(found Ranges, inside string, offset int) Ranges {
	unescaped := []byte(inside)
	for at := range len(inside) {
		if inside[at] != '\\' {
			continue
		}
		unescaped[at] = ' '
		switch next := inside[at+1:]; {
		case strings.HasPrefix(next, "n"):
			unescaped[at+1] = '\n'
		case strings.HasPrefix(next, "t"), strings.HasPrefix(next, "r"):
			unescaped[at+1] = ' '
		}
	}
	for _, each := range findByPlace(string(unescaped)) {
		length := len(strings.TrimRight(inside[each.start:each.end], `\`))
		found = found.add(offset+each.start, offset+each.start+length)
	}
	return found
}

// minEncoded is the length from which a word is worth decoding.
const minEncoded = 24

// findEncoded finds the words that are a file with a secret, in base64 or as a data URL.
// A compressed file is hidden unread.
func findEncoded(text string) Ranges {
	var found Ranges
	for word := range wordsOf(text) {
		if len(word.text) >= minEncoded && encodesSecret(word.text) {
			found = found.add(word.start, word.start+len(word.text))
		}
	}
	return found
}

func encodesSecret(word string) bool {
	decode := text.Text.DecodeDataURL
	if !strings.HasPrefix(word, "data:") {
		// It may be the value in NAME=value.
		word = word[strings.LastIndexByte(strings.TrimRight(word, "="), '=')+1:]
		decode = text.Text.DecodeBase64
	}
	decoded, err := decode(text.Text{{Data: word, Kind: text.Derived}})
	if err != nil || decoded.IsGzip() {
		return err == nil
	}
	file := decoded.String()
	return utf8.ValidString(file) && !strings.Contains(file, "\x00") &&
		len(union(file, findByPlace(file), findPEM(file), findInCommands(file))) > 0
}

// embedding follows a file that is written inside another, as a heredoc or a YAML block.
type embedding struct {
	delimiter string
	// indent is the least that the lines of a block have, or 0 outside one.
	indent int
}

// endsAt takes in the next line, and reports whether an embedded file has ended before or with it.
func (e *embedding) endsAt(line string) bool {
	content := strings.TrimLeft(line, " \t")
	indent := len(line) - len(content)
	if content == "" {
		return false
	}
	ended := content == e.delimiter || indent < e.indent
	if content == e.delimiter {
		e.delimiter = ""
	}
	if indent < e.indent {
		e.indent = 0
	}
	if _, after, found := strings.Cut(content, "<<"); found {
		e.delimiter = leadingName(strings.TrimLeft(after, `-~ \`))
	}
	if _, marker, _ := strings.Cut(content, ": "); e.indent == 0 && marker != "" && isBlockMarker(marker) {
		e.indent = len(line) - len(strings.TrimLeft(line, " -")) + 1
	}
	return ended
}

// isTemplateTag reports whether a line is nothing but a statement of a template.
func isTemplateTag(line string) bool {
	for _, marks := range [][2]string{{"{%", "%}"}, {"{{", "}}"}, {"<%", "%>"}, {"%{", "}"}} {
		inside, opens := strings.CutPrefix(line, marks[0])
		if opens && strings.Index(inside, marks[1]) == len(inside)-len(marks[1]) {
			return true
		}
	}
	return false
}

// isPlaceholder reports whether a value only names where a secret comes from, with no literal in it.
func isPlaceholder(value string) bool {
	if text.HasPlaceholder(value) && strings.HasPrefix(value, "__") && strings.Index(value[2:], "__") == len(value)-4 {
		return true
	}
	for _, marks := range [][2]string{{"{{", "}}"}, {"${", "}"}, {"<%=", "%>"}, {"<unknown:", ">"}} {
		inside, opens := strings.CutPrefix(value, marks[0])
		inside, closes := strings.CutSuffix(inside, marks[1])
		if opens && closes {
			inside = strings.NewReplacer(`['`, "", `']`, "", `["`, "", `"]`, "").Replace(inside)
			return !strings.ContainsAny(inside, `"'{}:=`) && !strings.Contains(inside, marks[1])
		}
	}
	return false
}
