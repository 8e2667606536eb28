package show

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// Terminal returns text as one line of visible characters. Control characters, marks that reorder
// or hide text, unusual spaces and invalid bytes are spelt as Go escapes, as are CI runners' commands.
// Placeholders are spelt as Unknowns does.
func Terminal(text string) string {
	text = escapeRunnerCommands(Unknowns(text))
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

// escapeRunnerCommands disarms what GitHub's and Azure's runners obey anywhere in a line. The escape
// means the same in a TOML string and in JSON.
func escapeRunnerCommands(text string) string {
	if !strings.Contains(text, "##") {
		return text
	}
	return strings.NewReplacer("##[", `##\u005b`, "##vso[", `##vso\u005b`).Replace(text)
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
func Width(text string) int { return uniseg.StringWidth(text) }

// Pad fills printable text with spaces up to a width.
func Pad(text string, cells int) string {
	return text + strings.Repeat(" ", max(0, cells-Width(text)))
}
