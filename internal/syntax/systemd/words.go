package systemd

import (
	"bytes"
	"strings"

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
	return Word{string(t.data), source.Span{File: t.file, Start: t.offsets[0], End: t.offsets[len(t.data)-1] + 1}}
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

// lines returns a file's lines without comments, joining those that end in a backslash.
// In an environment file a quoted value runs on as well.
func lines(file *source.File, quotesRunOn bool) []text {
	var all []text
	current, next, quote := text{file: file}, len(file.Data)-len(bytes.TrimPrefix(file.Data, []byte("\uFEFF"))), byte(0)
	for line := range bytes.Lines(file.Data[next:]) {
		start := next
		next += len(line)
		if bare := bytes.TrimSpace(line); quote == 0 && len(bare) > 0 && (bare[0] == '#' || bare[0] == ';') {
			continue
		}
		line, continued := bytes.CutSuffix(bytes.TrimRight(line, blanks), []byte(`\`))
		for i, b := range line {
			current.push(b, start+i)
		}
		if quotesRunOn {
			quote = openQuote(line, quote, len(current.data) == len(line))
		}
		if continued || quote != 0 {
			current.push(' ', start+len(line))
			continue
		}
		all, current = append(all, current.trimmed()), text{file: file}
	}
	return append(all, current.trimmed())
}

// openQuote returns the quote that a value leaves open at the end of a line, or 0.
func openQuote(line []byte, quote byte, first bool) byte {
	if _, value, _ := bytes.Cut(line, []byte("=")); first {
		if line = bytes.TrimSpace(value); len(line) > 0 && (line[0] == '"' || line[0] == '\'') {
			quote, line = line[0], line[1:]
		}
	}
	for i := 0; i < len(line) && quote != 0; i++ {
		switch line[i] {
		case '\\':
			i++
		case quote:
			quote = 0
		}
	}
	return quote
}

// unquoted removes the quotes around the value of an environment file's line.
func (t text) unquoted() text {
	if len(t.data) < 2 || t.data[0] != '"' && t.data[0] != '\'' {
		return t
	}
	value := text{file: t.file}
	for i := 1; i < len(t.data) && t.data[i] != t.data[0]; i++ {
		if t.data[0] == '"' && t.data[i] == '\\' && i+1 < len(t.data) && strings.IndexByte(`"\$`, t.data[i+1]) >= 0 {
			i++
		}
		value.push(t.data[i], t.offsets[i])
	}
	return value
}
