package show

import (
	"strconv"
	"strings"
	"unicode"
)

// Code returns text as a Markdown code span, in which nothing is a link, a mention or markup.
// It is safe in a table cell too.
func Code(text string) string {
	text = Terminal(text)
	if strings.Contains(text, "|") {
		// A backslash before a bar is read differently in and outside of tables; an entity is not.
		return "<code>" + escape(text) + "</code>"
	}
	if strings.TrimSpace(text) == "" {
		return ""
	}
	ticks := strings.Repeat("`", longestTicks(text)+1)
	if len(ticks) > 1 {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

// Prose returns a sentence as one line of Markdown. Each word that a forge could take for markup,
// a link, a mention or a reference is set as code, as is text that was in backticks.
func Prose(text string) string {
	var words []string
	for text = strings.TrimSpace(Terminal(text)); text != ""; text = strings.TrimLeft(text, " ") {
		var word string
		word, text = cutWord(text)
		core := strings.TrimRight(word, ".,;:")
		switch punctuation := word[len(core):]; {
		case len(core) > 2 && core[0] == '`' && core[len(core)-1] == '`':
			word = Code(core[1:len(core)-1]) + punctuation
		case core != "" && !isPlain(core), len(words) == 0 && !unicode.IsLetter([]rune(word)[0]) && punctuation != "":
			word = Code(core) + punctuation
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

// cutWord takes a word from text. Spaces between backticks or double quotes belong to it.
func cutWord(text string) (word, rest string) {
	from := 0
	if text[0] == '`' || text[0] == '"' {
		from = strings.IndexByte(text[1:], text[0]) + 1
	}
	if length := strings.IndexByte(text[from:], ' '); length >= 0 {
		return text[:from+length], text[from+length:]
	}
	return text, ""
}

func isPlain(word string) bool {
	core := strings.Trim(word, "(),;")
	if strings.Trim(core, "0123456789.") == "" {
		return true
	}
	return core[0] != '-' && !strings.HasPrefix(strings.ToUpper(core), "GH-") &&
		!strings.ContainsFunc(core, func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '\''
		})
}

// Fence returns lines as a fenced Markdown block that none of them can end.
func Fence(language string, lines []string) string {
	var body strings.Builder
	for _, line := range lines {
		body.WriteString(Terminal(line) + "\n")
	}
	ticks := strings.Repeat("`", max(2, longestTicks(body.String()))+1)
	return ticks + language + "\n" + body.String() + ticks + "\n"
}

func longestTicks(text string) int {
	longest, run := 0, 0
	for i := range len(text) {
		if run++; text[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return longest
}

// escape spells ASCII punctuation as character references, which Markdown takes for text.
func escape(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if r == '@' {
			escaped.WriteString("<!---->") // Mail addresses are linked even when spelt so.
		}
		if r <= unicode.MaxASCII && r != ' ' && !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			escaped.WriteString("&#" + strconv.Itoa(int(r)) + ";")
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}
