package show

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// WriteJSON prints a document, indented, with the secrets in all its strings masked.
// What could act on a terminal or a CI runner is escaped, which a decoder undoes.
func WriteJSON[T any](w io.Writer, p Printer, document T) error {
	encoded, err := encode(document)
	if err != nil {
		return err
	}
	encoded = p.maskStrings(encoded)
	_, err = io.WriteString(w, escapeRunnerCommands(escapeInvisible(encoded)))
	return err
}

func encode[T any](document T) (string, error) {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(document)
	return encoded.String(), err
}

// maskStrings masks each string of encoded JSON. Go reads every escape that its encoder writes.
func (p Printer) maskStrings(encoded string) string {
	var out strings.Builder
	out.Grow(len(encoded))
	for {
		start := strings.IndexByte(encoded, '"')
		if start < 0 {
			return out.String() + encoded
		}
		quoted, err := strconv.QuotedPrefix(encoded[start:])
		if err != nil {
			panic("encoding/json wrote a string that Go cannot read")
		}
		out.WriteString(encoded[:start])
		encoded = encoded[start+len(quoted):]
		text, _ := strconv.Unquote(quoted)
		if masked := Unknowns(p.Text(text)); masked != text {
			quoted, _ = encode(masked) // Any string can be encoded.
		}
		out.WriteString(strings.TrimSuffix(quoted, "\n"))
	}
}

func escapeInvisible(encoded string) string {
	isInvisible := func(r rune) bool { return r > '~' && !unicode.IsPrint(r) }
	if !strings.ContainsFunc(encoded, isInvisible) {
		return encoded
	}
	var safe strings.Builder
	for _, r := range encoded {
		if !isInvisible(r) {
			safe.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	return safe.String()
}
