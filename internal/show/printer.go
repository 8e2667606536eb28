// Package show is the way out for text that may come from a user's files.
//
// A Printer masks secrets, and keeps text from acting on a terminal or a CI runner. Its zero value
// is the safe one, and Write and WriteJSON filter all that passes, so an output that forgets to mask
// something still does not leak it. Only Value needs calling first, since a value's key tells whether
// it is a secret. The package also words counts, lists and places, and escapes Markdown.
package show

import (
	"io"
	"math"
	"strings"

	"ctrdlint/internal/secret"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge/source"
)

// Printer holds how one run shows text.
type Printer struct {
	Color, ShowSecrets bool
	// Secrets are the values that the run has found to be secret. It may be nil.
	Secrets *secret.Set
}

// Text masks the secrets in a sentence or a name.
func (p Printer) Text(text string) string {
	if p.ShowSecrets {
		return text
	}
	return p.Secrets.Text(text)
}

// Line returns text as one line of visible characters, with its secrets masked.
func (p Printer) Line(text string) string { return Terminal(p.Text(text)) }

// Value returns the TOML value at a key, with its secrets masked.
func (p Printer) Value(key tomldoc.Key, data any) any {
	if p.ShowSecrets {
		return data
	}
	return p.Secrets.Value(key, data)
}

// TOML spells the value at a key on one line, with its secrets masked.
func (p Printer) TOML(key tomldoc.Key, data any) string { return tomldoc.Format(p.Value(key, data)) }

// JSONValue returns the value at a key with its secrets masked, and with strings for the floats that JSON lacks.
func (p Printer) JSONValue(key tomldoc.Key, data any) any { return finite(p.Value(key, data)) }

func finite(data any) any {
	switch value := data.(type) {
	case map[string]any:
		table := make(map[string]any, len(value))
		for name, member := range value {
			table[name] = finite(member)
		}
		return table
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = finite(item)
		}
		return items
	case float64:
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return tomldoc.Format(value)
		}
	}
	return data
}

// File returns the content of a file with its secrets masked. Every line keeps its number.
func (p Printer) File(data []byte) []byte {
	if p.ShowSecrets {
		return data
	}
	return p.Secrets.Find(&source.File{Data: data}, nil).Apply(data)
}

// Paint sets text in a style, if colour is on.
func (p Printer) Paint(style Style, text string) string { return style.Paint(p.Color, text) }

// Write prints lines for people. It masks secrets, and escapes all but line feeds, tabs and the colours of Paint.
func (p Printer) Write(w io.Writer, text string) error {
	var out strings.Builder
	for line := range strings.Lines(text) {
		line, ended := strings.CutSuffix(line, "\n")
		p.writeLine(&out, line)
		if ended {
			out.WriteByte('\n')
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// Guard returns a stream through which no secret value gets, even if a writer forgets to mask it. It asks for the
// printer at each write, since a program has its streams before it has read its flags.
func Guard(stream io.Writer, printer func() Printer) io.Writer { return guarded{stream, printer} }

type guarded struct {
	stream  io.Writer
	printer func() Printer
}

func (g guarded) Write(data []byte) (int, error) {
	printer := g.printer()
	if printer.ShowSecrets {
		return g.stream.Write(data)
	}
	_, err := io.WriteString(g.stream, printer.Secrets.Known(string(data)))
	return len(data), err
}

func (p Printer) writeLine(out *strings.Builder, line string) {
	// GitHub's runner obeys a line that starts so.
	if strings.HasPrefix(strings.TrimLeft(line, " \t"), "::") {
		line = strings.Replace(line, "::", `:\u003a`, 1)
	}
	for line != "" {
		var plain, style string
		plain, style, line = p.cutStyle(line)
		cells := strings.Split(p.Text(plain), "\t")
		for i, cell := range cells {
			cells[i] = Terminal(cell)
		}
		out.WriteString(strings.Join(cells, "\t") + style)
	}
}

// cutStyle splits a line around the first colour code of Paint.
func (p Printer) cutStyle(line string) (before, style, after string) {
	before, rest, found := strings.Cut(line, "\x1b[")
	code := strings.TrimLeft(rest, "0123456789;")
	if !p.Color || !found || !strings.HasPrefix(code, "m") {
		return line, "", ""
	}
	after = code[len("m"):]
	return before, line[len(before) : len(line)-len(after)], after
}
