// Package sed replays GNU sed on a text whose pieces keep their origins.
//
// Parse turns a script into a flat list of commands, in which blocks and labels are jumps. Run
// then follows sed's cycle, cutting and joining pieces instead of bytes, and notes for each pattern
// what it matched. Whatever is not modelled is an error, which callers treat as an unknown result.
package sed

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// Script is a parsed script.
type Script struct{ commands []command }

type command struct {
	name     byte
	from, to *address
	negated  bool
	// text is what a, i and c write, the file of r, or a label.
	text text.Text
	// jump is the index of the command that follows a block, or that a branch leads to.
	jump int
	*substitution
}

type address struct {
	*search
	line int
	// last is $, and relative is +line.
	last, relative bool
}

// search is a pattern with its place in the script.
type search struct {
	// pattern is nil for //, which repeats the last search.
	pattern *Pattern
	spelled text.Text
}

type substitution struct {
	*search
	replacement []part
	spelled     text.Text
	// occurrence is the first match that is replaced, from 1.
	occurrence     int
	global, prints bool
}

// part is a text, or if that is nil a group of the match.
type part struct {
	text  text.Text
	group int
}

type parser struct {
	file     *source.File
	data     string
	at       int
	extended bool
	budget   *Budget
	repo     *plan.Repo
	commands []command
	blocks   []int
}

// Parse reads a script. Several -e scripts are one, joined by line feeds.
func Parse(repo *plan.Repo, script text.Text, extended bool, budget *Budget) (*Script, error) {
	p := parser{file: script.File("sed"), data: script.String(), extended: extended, budget: budget, repo: repo}
	if strings.HasPrefix(p.data, "#n") {
		return nil, errors.New("#n is not modelled")
	}
	for p.skip(" \t\n;"); p.at < len(p.data); p.skip(" \t\n;") {
		if !budget.Spend(commandCost) {
			return nil, ErrBudget
		}
		if err := p.command(); err != nil {
			return nil, err
		}
	}
	if len(p.blocks) > 0 {
		return nil, errors.New("a { is not closed")
	}
	return &Script{commands: p.commands}, p.link()
}

// link points each branch at its label.
func (p *parser) link() error {
	labels := map[string]int{"": len(p.commands)}
	for i, each := range p.commands {
		if each.name == ':' {
			labels[each.text.String()] = i
		}
	}
	for i, each := range p.commands {
		if each.name != 'b' && each.name != 't' {
			continue
		}
		target, found := labels[each.text.String()]
		if !found {
			return errors.New("a label is missing")
		}
		p.commands[i].jump = target
	}
	return nil
}

func (p *parser) text(start, end int) text.Text {
	return text.Of(source.Span{File: p.file, Start: start, End: end})
}

func (p *parser) peek() byte {
	if p.at == len(p.data) {
		return '\n'
	}
	return p.data[p.at]
}

func (p *parser) skip(chars string) string {
	start := p.at
	p.at = len(p.data) - len(strings.TrimLeft(p.data[p.at:], chars))
	return p.data[start:p.at]
}

func (p *parser) accept(char byte) bool {
	found := p.at < len(p.data) && p.data[p.at] == char
	if found {
		p.at++
	}
	return found
}

func (p *parser) until(chars string) text.Text {
	start := p.at
	for !strings.Contains(chars, string(rune(p.peek()))) {
		p.at++
	}
	return p.text(start, p.at)
}

func (p *parser) number() int {
	number, _ := strconv.Atoi(p.skip("0123456789"))
	return min(number, 1<<30)
}

func (p *parser) command() error {
	var c command
	if err := p.addresses(&c); err != nil {
		return err
	}
	c.name = p.peek()
	if c.name == '\n' || !p.text(p.at, p.at+1).IsKnown() {
		return errors.New("a command is missing or not known")
	}
	p.at++
	err := p.arguments(&c)
	p.commands = append(p.commands, c)
	if err != nil || c.name == '{' {
		return err
	}
	p.skip(" \t")
	if !strings.ContainsRune("\n;}#", rune(p.peek())) {
		return errors.New("a command is followed by extra characters")
	}
	return nil
}

func (p *parser) arguments(c *command) (err error) {
	if c.from != nil && strings.ContainsRune("}:#", rune(c.name)) || c.to != nil && c.name == 'q' {
		return errors.New("a command has too many addresses")
	}
	switch c.name {
	case '{':
		p.blocks = append(p.blocks, len(p.commands))
	case '}':
		if len(p.blocks) == 0 {
			return errors.New("a } is not expected")
		}
		p.commands[p.blocks[len(p.blocks)-1]].jump = len(p.commands)
		p.blocks = p.blocks[:len(p.blocks)-1]
	case '#', 'r':
		p.skip(" \t")
		c.text = p.until("\n")
	case ':', 'b', 't':
		p.skip(" \t")
		c.text = p.until("\n; \t}")
	case 'a', 'i', 'c':
		c.text, err = p.addedText()
	case 's':
		c.substitution, err = p.substitution()
	case 'd', 'D', 'n', 'N', 'p', 'P', 'q':
	default:
		err = fmt.Errorf("the command %q is not modelled", c.name)
	}
	if (c.name == ':' || c.name == 'r') && c.text == nil {
		return errors.New("a name is missing")
	}
	return err
}

func (p *parser) addresses(c *command) (err error) {
	c.from, err = p.address()
	p.skip(" \t")
	if err == nil && c.from != nil && p.accept(',') {
		p.skip(" \t")
		c.to, err = p.address()
		if err == nil && c.to == nil {
			err = errors.New("a range has no end")
		}
	}
	if err != nil {
		return err
	}
	if c.from != nil && (c.from.relative || c.from.isZero() && (c.to == nil || c.to.search == nil)) {
		return errors.New("an address is not valid")
	}
	p.skip(" \t")
	c.negated = p.accept('!')
	p.skip(" \t")
	return nil
}

func (a *address) isZero() bool { return a.search == nil && !a.last && a.line == 0 }

func (p *parser) address() (*address, error) {
	switch char := p.peek(); {
	case char >= '0' && char <= '9':
		return &address{line: p.number()}, nil
	case p.accept('+'):
		if p.peek() < '0' || p.peek() > '9' {
			return nil, errors.New("an address is not valid")
		}
		return &address{line: p.number(), relative: true}, nil
	case p.accept('$'):
		return &address{last: true}, nil
	case char == '/' || p.accept('\\'):
		expression, spelled, err := p.pattern()
		if err != nil {
			return nil, err
		}
		found, err := p.compile(expression, spelled, p.accept('I'))
		return &address{search: found}, err
	}
	return nil, nil
}

// pattern reads from a delimiter to the next.
func (p *parser) pattern() (expression string, spelled text.Text, err error) {
	delimiter := p.peek()
	if delimiter == '\n' || delimiter == '\\' || delimiter >= 0x80 {
		return "", nil, errors.New("a delimiter is not valid")
	}
	p.at++
	start := p.at
	var out []byte
	for !p.accept(delimiter) {
		rest, length := p.data[p.at:], 1
		switch {
		case p.peek() == '\n':
			return "", nil, errors.New("a pattern is not closed")
		case rest[0] == '\\' && len(rest) > 1 && rest[1] == delimiter:
			p.at++
		case rest[0] == '\\' && len(rest) > 1:
			length = 2
		case rest[0] == '[':
			length += bracketLength(rest[1:])
		}
		if length == 0 || len(out) > maxPatternSize {
			return "", nil, errors.New("a pattern is too long or has an unmatched [")
		}
		out = append(out, p.data[p.at:p.at+length]...)
		p.at += length
	}
	return string(out), p.text(start, p.at-1), nil
}

func (p *parser) compile(expression string, spelled text.Text, ignoreCase bool) (*search, error) {
	if !spelled.IsKnown() {
		return nil, errors.New("a pattern holds a value that is not known")
	}
	if expression == "" {
		return &search{}, nil
	}
	pattern, err := Compile(p.repo, expression, Syntax{Extended: p.extended, IgnoreCase: ignoreCase})
	if err == nil && !p.budget.Spend(pattern.size*commandCost) {
		err = ErrBudget
	}
	return &search{pattern: pattern, spelled: spelled}, err
}
