package sed

import (
	"errors"
	"fmt"
	"strings"

	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// This file reads the texts that commands write.

func (p *parser) substitution() (*substitution, error) {
	delimiter := p.peek()
	expression, spelled, err := p.pattern()
	if err != nil {
		return nil, err
	}
	s, start := &substitution{}, p.at
	s.replacement, err = p.replacement(delimiter)
	if err != nil {
		return nil, err
	}
	s.spelled = p.text(start, p.at-1)
	ignoreCase := false
	for more := true; more; {
		switch {
		case !s.global && p.accept('g'):
			s.global = true
		case !s.prints && p.accept('p'):
			s.prints = true
		case p.accept('i') || p.accept('I'):
			ignoreCase = true
		case s.occurrence == 0 && p.peek() >= '1' && p.peek() <= '9':
			s.occurrence = p.number()
		default:
			more = p.accept(' ')
		}
	}
	s.occurrence = max(s.occurrence, 1)
	s.search, err = p.compile(expression, spelled, ignoreCase)
	if err != nil {
		return nil, err
	}
	for _, part := range s.replacement {
		if part.group > 0 && (s.pattern == nil || part.group > s.pattern.NumSubexp()) {
			return nil, errors.New("a replacement names a group that its pattern lacks")
		}
	}
	return s, nil
}

func (p *parser) replacement(delimiter byte) ([]part, error) {
	var parts []part
	for !p.text(p.at, min(p.at+1, len(p.data))).IsKnown() || !p.accept(delimiter) {
		if !p.budget.Spend(commandCost) {
			return nil, ErrBudget
		}
		switch {
		case p.peek() == '\n' || p.data[p.at:] == `\`:
			return nil, errors.New("a replacement is not closed")
		case p.accept('&'):
			parts = append(parts, part{})
		case !p.accept('\\'):
			parts = append(parts, part{text: p.plain(delimiter)})
		case p.peek() == delimiter:
			p.at++
			parts = append(parts, part{text: p.text(p.at-1, p.at)})
		case p.peek() >= '0' && p.peek() <= '9':
			parts = append(parts, part{group: int(p.peek() - '0')})
			p.at++
		case strings.ContainsRune("LUluE", rune(p.data[p.at])):
			return nil, fmt.Errorf(`\%c is not modelled`, p.peek())
		default:
			escaped, err := p.escaped()
			if err != nil {
				return nil, err
			}
			parts = append(parts, part{text: escaped})
		}
	}
	return parts, nil
}

// plain reads a replacement up to its next special byte. An unknown value is taken to hold none.
func (p *parser) plain(delimiter byte) text.Text {
	start := p.at
	for p.at++; p.at < len(p.data); p.at++ {
		char := p.data[p.at]
		if char == '\n' || char == '\\' || char == '&' || char == delimiter && p.text(p.at, p.at+1).IsKnown() {
			break
		}
	}
	return p.text(start, p.at)
}

// escaped reads the byte after a backslash.
func (p *parser) escaped() (text.Text, error) {
	char := p.data[p.at]
	p.at++
	at := strings.IndexByte("afnrtv", char)
	if at >= 0 {
		return text.Derive("\a\f\n\r\t\v"[at:at+1], source.Span{File: p.file, Start: p.at - 2, End: p.at}), nil
	}
	if char == 'x' && isQuoteCode(p.data[p.at:]) {
		p.at += 2
		quote := map[byte]string{'2': `"`, '7': "'"}[p.data[p.at-1]]
		return text.Derive(quote, source.Span{File: p.file, Start: p.at - 4, End: p.at}), nil
	}
	if strings.IndexByte("cdox", char) >= 0 {
		return nil, fmt.Errorf(`\%c is not modelled`, char)
	}
	return p.text(p.at-1, p.at), nil
}

// addedText reads the text of a, i or c, and ends it with a line feed.
func (p *parser) addedText() (text.Text, error) {
	p.skip(" \t")
	sameLine := p.accept('\\') && !p.accept('\n')
	rest := p.data[p.at:]
	if p.peek() == '\n' || sameLine && (strings.HasPrefix(rest, `\\`) || strings.HasPrefix(rest, "\\\n")) {
		return nil, errors.New("a command has no text, or its start is not modelled")
	}
	var added text.Text
	for {
		added = append(added, p.until("\\\n")...)
		if !p.accept('\\') {
			return append(added, text.Derive("\n", source.Span{File: p.file, Start: p.at - 1, End: p.at})...), nil
		}
		if p.at == len(p.data) || !p.budget.Spend(commandCost) {
			return nil, errors.New("a text ends in a backslash, or is too long")
		}
		escaped, err := p.escaped()
		if err != nil {
			return nil, err
		}
		added = append(added, escaped...)
	}
}
