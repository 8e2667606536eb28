package systemd

import (
	"bytes"
	"strings"

	"ctrdlint/internal/syntax/tomldoc"
	nodetext "ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// Word is a piece of text with its quotes removed, and the place where it was written.
type Word struct {
	Text string
	Span source.Span
}

// text is a string that remembers the file offset of each of its bytes.
type text struct {
	file    *source.File
	data    []byte
	offsets []int
}

func (t text) slice(start, end int) text {
	return text{file: t.file, data: t.data[start:end], offsets: t.offsets[start:end]}
}

func (t *text) push(b byte, offset int) {
	t.data, t.offsets = append(t.data, b), append(t.offsets, offset)
}

func (t text) word() Word {
	if len(t.data) == 0 {
		return Word{}
	}
	span := source.Span{File: t.file, Start: t.offsets[0], End: t.offsets[len(t.data)-1] + 1}
	return Word{Text: string(t.data), Span: span}
}

const blanks = " \t\r\n"

func (t text) trimmed() text {
	t = t.slice(0, len(bytes.TrimRight(t.data, blanks)))
	return t.slice(len(t.data)-len(bytes.TrimLeft(t.data, blanks)), len(t.data))
}

// assignment splits NAME=VALUE. Text with no equals sign has the name "".
func (t text) assignment() (string, text) {
	at := bytes.IndexByte(t.data, '=')
	if at < 0 {
		return "", text{}
	}
	return strings.TrimSpace(string(t.data[:at])), t.slice(at+1, len(t.data)).trimmed()
}

// fields splits at blanks outside quotes, and removes quotes and backslashes.
func (t text) fields() []text {
	var fields []text
	field, quote := text{file: t.file}, byte(0)
	for i := 0; i < len(t.data); i++ {
		switch b := t.data[i]; {
		case b == '\\' && i+1 < len(t.data):
			i++
			field.push(t.data[i], t.offsets[i])
		case quote != 0 && b == quote:
			quote = 0
		case quote == 0 && (b == '"' || b == '\''):
			quote = b
		case quote != 0 || strings.IndexByte(blanks, b) < 0:
			field.push(b, t.offsets[i])
		case len(field.data) > 0:
			fields, field = append(fields, field), text{file: t.file}
		}
	}
	if len(field.data) > 0 {
		fields = append(fields, field)
	}
	return fields
}

// lines returns a unit file's lines without comments, joining those that end in a backslash.
// A space after the backslash ends the line all the same.
func lines(file *source.File) []text {
	var all []text
	current := text{file: file}
	next := len(file.Data) - len(bytes.TrimPrefix(file.Data, []byte("\uFEFF")))
	for line := range bytes.Lines(file.Data[next:]) {
		start := next
		next += len(line)
		if bare := bytes.TrimSpace(line); len(bare) > 0 && isComment(bare[0]) {
			continue
		}
		line = bytes.TrimRight(line, "\r\n")
		for i, b := range line {
			current.push(b, start+i)
		}
		if backslashes := len(line) - len(bytes.TrimRight(line, `\`)); backslashes%2 == 1 {
			current.data[len(current.data)-1] = ' '
			continue
		}
		all, current = append(all, current.trimmed()), text{file: file}
	}
	return append(all, current.trimmed())
}

func isComment(first byte) bool { return first == '#' || first == ';' }

// isTemplate reports whether text waits for a template to fill it in. ${NAME} is systemd's own syntax.
func isTemplate(data []byte) bool {
	return tomldoc.HasPlaceholder(strings.ReplaceAll(string(data), "${", "")) || bytes.Contains(data, []byte("<%"))
}

func (t text) words() []Word {
	var words []Word
	for _, field := range t.fields() {
		words = append(words, field.word())
	}
	return words
}

// withSpecifiers replaces specifiers such as %t. It returns the first that systemd does not know, if there is one.
func (t text) withSpecifiers(unit string) (replaced text, unknown string) {
	replaced.file = t.file
	for i := 0; i < len(t.data); i++ {
		value, offset := string(t.data[i:i+1]), t.offsets[i]
		if value == "%" && i+1 < len(t.data) {
			i++
			value = specifier(t.data[i], unit)
		}
		if value == "" {
			return t, string(t.data[i-1 : i+1])
		}
		for _, b := range []byte(value) {
			replaced.push(b, offset)
		}
	}
	return replaced, ""
}

// specifier returns what a letter after % stands for in a system unit, or "" if systemd refuses it.
func specifier(letter byte, unit string) string {
	fixed := map[byte]string{
		'%': "%", 't': "/run", 'E': "/etc", 'S': "/var/lib", 'C': "/var/cache", 'L': "/var/log", 'T': "/tmp",
		'V': "/var/tmp", 'h': "/root", 'n': unit, 'N': strings.TrimSuffix(unit, ".service"),
	}
	switch {
	case fixed[letter] != "":
		return fixed[letter]
	case strings.IndexByte("aAbBcdDfgGHiIjJlmMopPqrRsuUvwWyY", letter) >= 0:
		return nodetext.Placeholder(string(letter), source.Span{}).String()
	case isAlphanumeric(letter):
		return ""
	default:
		return string([]byte{'%', letter})
	}
}

func isAlphanumeric(b byte) bool {
	return '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
}
