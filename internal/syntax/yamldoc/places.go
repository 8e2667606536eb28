package yamldoc

import (
	"sync"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"ctrdlint/merge/source"
)

// places turns the parser's lines and columns into byte offsets.
type places struct {
	file *source.File
	// lines holds each line's first character, and marks the offset of every 64th character,
	// so that a lookup does not cost more on a long line.
	lines, marks []int
	// indexed guards those, since replays that run side by side share a parsed file.
	indexed sync.Once
}

const markEvery = 64

func (p *places) index() {
	p.lines = []int{0}
	data, count := p.file.Data, 0
	for offset := 0; offset < len(data); count++ {
		if count%markEvery == 0 {
			p.marks = append(p.marks, offset)
		}
		r, size := utf8.DecodeRune(data[offset:])
		offset += size
		loneReturn := r == '\r' && (offset == len(data) || data[offset] != '\n')
		if r == '\n' || loneReturn || r == '\u0085' || r == '\u2028' || r == '\u2029' {
			p.lines = append(p.lines, count+1)
		}
	}
	p.marks = append(p.marks, len(data))
}

func (p *places) offset(node *yaml.Node) int {
	if node.Line == 0 {
		return node.Column
	}
	p.indexed.Do(p.index)
	character := p.lines[min(node.Line, len(p.lines))-1] + node.Column - 1
	offset := p.marks[min(character/markEvery, len(p.marks)-1)]
	for range character % markEvery {
		_, size := utf8.DecodeRune(p.file.Data[offset:])
		offset += size
	}
	return offset
}

// span reaches from the start of first to the end of the scalar last, or of first's line.
func (p *places) span(first, last *yaml.Node) source.Span {
	start, end := p.offset(first), p.offset(last)+len(last.Value)
	if last.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
		end += len(`""`)
	} else if last.Kind == yaml.AliasNode {
		end += len("*")
	}
	line := p.file.Line(source.Span{File: p.file, Start: start}.Line())
	return source.Span{File: p.file, Start: start, End: max(start, min(end, line.End))}
}
