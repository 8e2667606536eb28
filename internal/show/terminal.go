// Package show keeps text from files and file names from acting on whatever displays it.
package show

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Terminal returns text as one line of visible characters. Control characters, marks that reorder
// or hide text, unusual spaces and invalid bytes are spelt as Go escapes.
func Terminal(text string) string {
	if !strings.ContainsFunc(text, needsEscape) {
		return text
	}
	var safe strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&safe, `\x%02x`, text[0])
		case needsEscape(r):
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			safe.WriteRune(r)
		}
		text = text[size:]
	}
	return safe.String()
}

func needsEscape(r rune) bool { return r == utf8.RuneError || !unicode.IsPrint(r) }

// Ellipsis stands where text was cut.
const Ellipsis = "..."

// Cut shortens text to at most limit characters, the last of them an Ellipsis.
func Cut(text string, limit int) string {
	count, keep := 0, 0
	for offset := range text {
		if count == limit-len(Ellipsis) {
			keep = offset
		}
		if count++; count > limit {
			return text[:keep] + Ellipsis
		}
	}
	return text
}

// Width returns the number of terminal cells that printable text takes.
func Width(text string) int {
	cells := 0
	for _, r := range text {
		switch {
		case r < utf8.RuneSelf:
			cells++
		case unicode.In(r, unicode.Mn, unicode.Me):
		case isWide(r):
			cells += 2
		default:
			cells++
		}
	}
	return cells
}

// isWide covers the East Asian scripts, full-width forms and emoji.
func isWide(r rune) bool {
	return 0x1100 <= r && r <= 0x115F || 0x2E80 <= r && r <= 0xA4CF || 0xAC00 <= r && r <= 0xD7A3 ||
		0xF900 <= r && r <= 0xFAFF || 0xFF01 <= r && r <= 0xFF60 || 0x1F300 <= r && r <= 0x1FAFF ||
		0x20000 <= r && r <= 0x3FFFD
}

// Pad fills printable text with spaces up to a width.
func Pad(text string, cells int) string {
	return text + strings.Repeat(" ", max(0, cells-Width(text)))
}
