// Package yamldoc reads YAML and JSON as Kubernetes does, keeping the place of every value.
package yamldoc

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"strconv"
	"strings"
	"unicode/utf16"

	"go.yaml.in/yaml/v3"

	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// SyntaxError is text that is neither YAML nor JSON.
type SyntaxError struct {
	Span    source.Span
	Message string
}

func (e *SyntaxError) Error() string { return e.Span.String() + ": " + e.Message }

// Each calls visit with every document of a file, up to the first bad one. The error is a
// *SyntaxError, or says which limit the file exceeds; either way it names the file.
func Each(file *source.File, visit func(Node)) error {
	return newExpansion(file).parse(file, visit)
}

// parse visits the documents of the expansion's file, or of a part of it.
func (e *expansion) parse(file *source.File, visit func(Node)) error {
	if len(file.Data) > MaxFileSize {
		return limitError(file, "is larger than the limit of 16 MiB")
	}
	file = asUTF8(file)
	if err := checkWidth(file); err != nil {
		return err
	}
	next, places := jsonDocuments(file)
	if next == nil {
		next, places = yamlDocuments(file)
	}
	for {
		root, err := next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return syntaxError(file, err)
		}
		if err := e.add(root); err != nil {
			return err
		}
		visit(Node{places: places, value: root})
	}
}

// One returns a file's first document, which is all that a program reads of its configuration.
func One(file *source.File) (Node, error) {
	var first Node
	err := Each(file, func(document Node) {
		if !first.Exists() {
			first = document
		}
	})
	return first, err
}

func yamlDocuments(file *source.File) (func() (*yaml.Node, error), *places) {
	decoder := yaml.NewDecoder(bytes.NewReader(file.Data))
	return func() (*yaml.Node, error) {
		var document yaml.Node
		if err := decoder.Decode(&document); err != nil {
			return nil, err
		}
		return document.Content[0], nil
	}, &places{file: file}
}

func syntaxError(file *source.File, err error) error {
	message, line := strings.TrimPrefix(err.Error(), "yaml: "), 1
	if strings.Contains(message, "exceeded max depth") {
		return limitError(file, tooDeep)
	}
	place, rest, found := strings.Cut(message, ": ")
	if found && strings.HasPrefix(place, "line ") {
		line, _ = strconv.Atoi(place[len("line "):])
		message = rest
	} else if at := unplaced(file.Data, message); at >= 0 {
		line = source.Span{File: file, Start: at}.Line()
	}
	span := file.Line(line)
	isTabbed := strings.HasPrefix(strings.TrimLeft(span.Text(), " "), "\t")
	if isTabbed && strings.Contains(message, "cannot start any token") {
		message = "the line is indented with a tab, and YAML allows only spaces"
	}
	return &SyntaxError{Span: span, Message: message}
}

// unplaced finds the offset of the faults for which the parser gives no line, or -1.
func unplaced(data []byte, message string) int {
	if rest, found := strings.CutPrefix(message, "unknown anchor '"); found {
		name, _, _ := strings.Cut(rest, "'")
		return bytes.Index(data, []byte("*"+name))
	}
	if !strings.Contains(message, "UTF-8") && !strings.Contains(message, "control characters") {
		return -1
	}
	return bytes.IndexFunc(data, func(r rune) bool {
		return r == '\uFFFD' || r < ' ' && !strings.ContainsRune("\t\r\n", r)
	})
}

// asUTF8 returns the file without a byte order mark, and recoded if the mark says UTF-16.
func asUTF8(file *source.File) *source.File {
	data := Text(file.Data)
	if bytes.Equal(data, file.Data) {
		return file
	}
	recoded := &source.File{Name: file.Name, Path: file.Path, Data: data}
	if bytes.HasPrefix(file.Data, []byte("\uFEFF")) {
		recoded.Assembly = text.OfFile(file).Slice(len("\uFEFF"), len(file.Data)).Assembly()
	}
	return recoded
}

// Text undoes what editors and shells on Windows do to text: a byte order mark, and UTF-16.
func Text(data []byte) []byte {
	var order binary.ByteOrder
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		order = binary.LittleEndian
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		order = binary.BigEndian
	default:
		return bytes.TrimPrefix(data, []byte("\uFEFF"))
	}
	units := make([]uint16, len(data)/2-1)
	for i := range units {
		units[i] = order.Uint16(data[2*i+2:])
	}
	return []byte(string(utf16.Decode(units)))
}
