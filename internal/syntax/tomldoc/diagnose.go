package tomldoc

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	tomlv2 "github.com/pelletier/go-toml/v2"

	"ctrdlint/merge/source"
)

func refusalV2(file *source.File, err error) *SyntaxError {
	line, column := 1, 1
	if decodeError, ok := errors.AsType[*tomlv2.DecodeError](err); ok {
		line, column = decodeError.Position()
	}
	return refusal(file, line, column, strings.TrimPrefix(err.Error(), "toml: "))
}

func refusalV1(file *source.File, err error) *SyntaxError {
	line, column, message := 1, 1, err.Error()
	if _, err := fmt.Sscanf(message, "(%d, %d)", &line, &column); err == nil {
		_, message, _ = strings.Cut(message, ": ")
	}
	// Cut off at the quoted text, this message would end in mid-sentence, and "token =" looks like a secret.
	if rest, found := strings.CutPrefix(message, "was expecting token "); found {
		wanted, _, _ := strings.Cut(rest, ", but")
		message = "expected '" + wanted + "'"
	}
	return refusal(file, line, column, message)
}

// refusal places a parser's message, less the source text that it quotes, which may be a secret.
func refusal(file *source.File, line, column int, message string) *SyntaxError {
	span := file.Line(line)
	if start := span.Start + column - 1; span.Start < start && start < span.End && utf8.RuneStart(file.Data[start]) {
		span.Start = start
	}
	if quoted := strings.IndexAny(message, "\"\n"); quoted > 0 {
		message = strings.TrimRight(message[:quoted], " ,:")
	}
	// Even one quoted character may be a password's, and the span shows it.
	for _, quoting := range []struct{ from, instead string }{
		{"invalid escape sequence", "invalid escape sequence"},
		{"no value can start with", "no value can start with this character"},
		{" U+", ""},
		{" but got", ""},
	} {
		if before, _, found := strings.Cut(message, quoting.from); found {
			message = strings.TrimRight(before+quoting.instead, " ,:")
		}
	}
	const longest = 100
	return &SyntaxError{Span: span, Message: strings.ToValidUTF8(message[:min(len(message), longest)], "")}
}

// diagnose replaces a parser's message with the cause as a person would name it, where one is known.
func diagnose(file *source.File, built *builder, refused *SyntaxError) *SyntaxError {
	data, line := file.Data, file.Line(refused.Span.Line())
	head := string(data[:min(len(data), 2)])
	if head == "\xff\xfe" || head == "\xfe\xff" || strings.Contains(head, "\x00") {
		return &SyntaxError{Span: source.Span{File: file}, Message: "the file is UTF-16, and must be saved as UTF-8"}
	}
	if marker, found := templateMarker(file, line); found {
		if file.Final {
			return &SyntaxError{Span: marker, Message: "this template marker was never replaced"}
		}
		return &SyntaxError{Span: marker, Message: "template, not checked", Template: true}
	}
	if bytes.HasPrefix(built.data, []byte(byteOrderMark)) {
		mark := source.Span{File: file, End: len(byteOrderMark)}
		return &SyntaxError{Span: mark, Message: "the file starts with a byte order mark (BOM)"}
	}
	if !built.repeated.IsZero() && built.repeated.Start <= line.End {
		what := map[bool]string{true: "table", false: "key"}[built.repeatedTable]
		message := "this " + what + " is already defined"
		if first := built.first.Origin(); !first.IsZero() && first.File == built.repeated.Origin().File {
			message += fmt.Sprintf(" on line %d", first.Line())
		}
		return &SyntaxError{Span: built.repeated, Other: built.first, Message: message}
	}
	if !built.newSyntax.IsZero() && built.newSyntax.Line() == line.Line() {
		return &SyntaxError{Span: built.newSyntax, Message: built.newSyntaxName + " is TOML 1.1"}
	}
	for _, check := range []func(source.Span) *SyntaxError{oddCharacter, unquotedString} {
		if cause := check(line); cause != nil {
			return cause
		}
	}
	return refused
}

// templateMarker finds a marker outside strings and comments, or one whose own quotes end a
// string early on the line that was refused.
func templateMarker(file *source.File, refusedLine source.Span) (source.Span, bool) {
	for at := range outsideStrings(file.Data) {
		pair := string(file.Data[at:min(at+2, len(file.Data))])
		if HasPlaceholder(pair) {
			return source.Span{File: file, Start: at, End: at + 2}, true
		}
	}
	for _, marks := range [][2]string{{"{{", "}}"}, {"${", "}"}} {
		_, rest, _ := strings.Cut(refusedLine.Text(), marks[0])
		if inside, _, closed := strings.Cut(rest, marks[1]); closed && strings.ContainsAny(inside, `"'`) {
			return refusedLine, true
		}
	}
	return source.Span{}, false
}

func oddCharacter(line source.Span) *SyntaxError {
	text := line.File.Data[line.Start:line.End]
	at := func(offset, size int, message string) *SyntaxError {
		start := line.Start + offset
		return &SyntaxError{Span: source.Span{File: line.File, Start: start, End: start + size}, Message: message}
	}
	for offset := range outsideStrings(text) {
		switch r, size := utf8.DecodeRune(text[offset:]); {
		case strings.ContainsRune("“”„‘’«»", r):
			return at(offset, size, fmt.Sprintf("%c is a smart quote, where TOML needs a straight one", r))
		case r > unicode.MaxASCII && (unicode.IsSpace(r) || unicode.Is(unicode.Cf, r)):
			return at(offset, size, fmt.Sprintf("%U is a non-breaking or invisible space, which TOML does not allow",
				r))
		}
	}
	for offset, r := range string(text) {
		switch {
		case r == '\r':
			return at(offset, 1, "a carriage return without a line feed does not end a line")
		case r == utf8.RuneError && !utf8.Valid(text):
			return at(offset, 1, "this byte is not UTF-8; the file must be saved as UTF-8")
		}
	}
	return nil
}

func unquotedString(line source.Span) *SyntaxError {
	text := line.File.Data[line.Start:line.End]
	for offset := range outsideStrings(text) {
		if text[offset] != '=' {
			continue
		}
		value, _, _ := bytes.Cut(text[offset+1:], []byte(" #"))
		start := line.Start + offset + 1 + len(value) - len(bytes.TrimLeft(value, " \t"))
		value = bytes.TrimSpace(value)
		span := source.Span{File: line.File, Start: start, End: start + len(value)}
		switch {
		case len(value) == 0:
			return &SyntaxError{Span: line, Message: "this key has no value"}
		case bytes.ContainsAny(value, `"'[{`) || acceptsV2(append([]byte("k="), value...)):
			return nil
		case bytes.EqualFold(value, []byte("true")) || bytes.EqualFold(value, []byte("false")):
			return &SyntaxError{Span: span, Message: "true and false must be in lower case"}
		default:
			return &SyntaxError{Span: span, Message: "this value is not a number or a boolean, so it needs quotes"}
		}
	}
	return nil
}
