// Package handlebars reads Handlebars templates, with the header and the helpers of Bottlerocket.
package handlebars

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/assemble/template"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// tag is what stands between braces, with the text before it.
type tag struct {
	before, at, inside source.Span
	// kind is the first character of a block's start or end, a comment or a raw value, and otherwise 0.
	kind byte
}

func (t tag) isElse() bool {
	word, _, _ := strings.Cut(strings.TrimSpace(t.inside.Text()), " ")
	return t.kind == 0 && word == "else"
}

// BodyStart returns the offset after the header that Bottlerocket ends with +++, or 0 if there is none.
func BodyStart(data []byte) int {
	offset := 0
	for line := range bytes.Lines(data) {
		offset += len(line)
		if string(bytes.TrimSpace(line)) == "+++" && bytes.Contains(data[:offset], []byte("[required-extensions]")) {
			return offset
		}
	}
	return 0
}

// scan returns the tags of a file. The last stands for the end, and has only the text before it.
func scan(file *source.File) ([]tag, error) {
	var tags []tag
	data, done := file.Data, BodyStart(file.Data)
	span := func(start, end int) source.Span { return source.Span{File: file, Start: start, End: max(start, end)} }
	for len(tags) < template.MaxTurns {
		start := bytes.Index(data[done:], []byte("{{")) + done
		if start < done {
			return append(tags, tag{before: span(done, len(data))}), nil
		}
		rest := bytes.TrimPrefix(data[start+len("{{"):], []byte("~"))
		found := tag{before: span(done, start)}
		if len(rest) > 0 && strings.ContainsRune("#/!{&>^", rune(rest[0])) {
			found.kind, rest = rest[0], rest[1:]
		}
		length, closing := closingOf(rest, found.kind)
		if length < 0 {
			return nil, fmt.Errorf("line %d: a tag is not closed", span(start, start).Line())
		}
		first := len(data) - len(rest)
		found.inside, found.at = span(first, first+length), span(start, first+length+closing)
		found.before, done = trimAround(found)
		tags = append(tags, found)
	}
	return nil, errors.New("it has too many tags")
}

// closingOf returns the length of a tag's inside, or -1, and that of its closing mark.
func closingOf(rest []byte, kind byte) (length, closing int) {
	mark := ""
	switch {
	case kind == '{':
		mark = "}"
	case kind == '!' && bytes.HasPrefix(rest, []byte("--")):
		mark = "--"
	}
	for at := range rest {
		for _, end := range []string{mark + "}}", mark + "~}}"} {
			if bytes.HasPrefix(rest[at:], []byte(end)) {
				return at, len(end)
			}
		}
	}
	return -1, 0
}

// trimAround returns the text before a tag and the offset of that after it. A tilde removes the white
// space on its side, and a block's tag or a comment that is alone on its line takes the line with it.
func trimAround(t tag) (before source.Span, next int) {
	const blanks = " \t\r\n"
	data := t.at.File.Data
	before, next = t.before, t.at.End
	left, right := bytes.TrimRight(data[:before.End], " \t"), bytes.TrimLeft(data[next:], " \t\r")
	isAlone := (len(left) == 0 || left[len(left)-1] == '\n') && (len(right) == 0 || right[0] == '\n')
	if isAlone && (strings.IndexByte("#/!^", t.kind) >= 0 || t.isElse()) {
		before.End, next = len(left), min(len(data), len(data)-len(right)+1)
	}
	if strings.HasPrefix(t.at.Text(), "{{~") {
		before.End = len(bytes.TrimRight(data[:before.End], blanks))
	}
	if strings.HasSuffix(t.at.Text(), "~}}") {
		next = len(data) - len(bytes.TrimLeft(data[next:], blanks))
	}
	before.End = max(before.Start, before.End)
	return before, next
}

// parser builds nodes from tags.
type parser struct {
	tags  []tag
	depth int
	err   error
}

// Parse returns a file's nodes.
func Parse(file *source.File) ([]template.Statement, error) {
	tags, err := scan(file)
	if err != nil {
		return nil, err
	}
	p := &parser{tags: tags}
	body, end := p.body()
	if !end.at.IsZero() {
		p.fail(end, "no block is open")
	}
	return body, p.err
}

func (p *parser) fail(at tag, why string) {
	if p.err == nil {
		p.err = fmt.Errorf("line %d: %s", at.at.Line(), why)
	}
	p.tags = nil
}

// body parses up to the tag that ends it, and returns that too.
func (p *parser) body() ([]template.Statement, tag) {
	var nodes []template.Statement
	for len(p.tags) > 0 {
		next := p.tags[0]
		p.tags = p.tags[1:]
		nodes = append(nodes, template.Literal{Text: text.Of(next.before)})
		switch {
		case next.at.IsZero(), next.kind == '/', next.isElse():
			return nodes, next
		case next.kind == '#', next.kind == '^':
			nodes = append(nodes, p.block(next))
		case next.kind == '>':
			nodes = append(nodes, template.Print{Value: template.Call{At: next.inside}, At: next.at})
		case next.kind != '!':
			nodes = append(nodes, printed(next))
		}
	}
	return nodes, tag{}
}

func (p *parser) block(start tag) template.Statement {
	p.depth++
	defer func() { p.depth-- }()
	if p.depth > template.MaxDepth {
		p.fail(start, "blocks nest too deeply")
	}
	first, end := p.body()
	var second []template.Statement
	if end.isElse() {
		end.inside.Start += strings.Index(end.inside.Text(), "else") + len("else")
		if strings.TrimSpace(end.inside.Text()) != "" {
			return newBlock(start, first, []template.Statement{p.block(end)})
		}
		second, end = p.body()
	}
	if end.kind != '/' {
		p.fail(start, "a block is not closed")
	}
	if start.kind == '^' {
		first, second = second, first
	}
	return newBlock(start, first, second)
}

// Render returns a file's text for the user's variables. Any other variable is unknown.
func Render(node *plan.Machine, file *source.File, body []template.Statement) text.Text {
	e := template.New(node, template.Dialect{Print: spell})
	var scope template.Scope
	for name, value := range e.Overrides(true).All() {
		scope.Set(name.Text.String(), value)
	}
	e.At(file.Line(1))
	return e.Render(body, &scope)
}
