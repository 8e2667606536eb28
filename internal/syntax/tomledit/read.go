package tomledit

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge/source"
)

const byteOrderMark = "\xef\xbb\xbf"

type kind int

const (
	scalar kind = iota
	array
	inlineTable
	section
	// itemSection has a [[header]].
	itemSection
	// leftover is what stays of a section that is gone: its gap and after.
	leftover
)

// entry is a section, a pair or an array's item, cut into the pieces that make up its text.
type entry struct {
	kind kind
	key  Key
	// gap is the text before the entry that is not its own; comments are the lines right above it.
	gap, comments, indent string
	// spelling is the key as it is written; names are its parts, and spellings their text.
	spelling  string
	names     Key
	spellings []string
	// equals stands between key and value.
	equals string
	// opening and closing are a header's brackets, or the text around the members of a value.
	// A scalar is its opening.
	opening, closing string
	members          []*entry
	data             any
	// tail is the rest of the line, and after the comment lines that end a section.
	tail, after string
	// hoisted are comments from inside a value, which now go above its line.
	hoisted []string
	// firstMoved is the first member to leave, which takes the comments along if the entry goes away.
	firstMoved *entry
	// moved is set on a section whose header changes, and parent on one that had nothing but tables below it.
	moved, parent bool
}

func (e *entry) isSection() bool { return e.kind >= section }

// Open reads a file for editing.
func Open(from *source.File) (*File, error) {
	document, err := tomldoc.Outline(from)
	if err != nil {
		return nil, err
	}
	f := &File{name: from.Name, top: &entry{kind: section}, routes: map[string]route{}}
	text, at := string(from.Data), 0
	if strings.HasPrefix(text, byteOrderMark) {
		at = len(byteOrderMark)
	}
	f.style = styleOf(text, document.Statements)
	if f.style.unterminated {
		text += f.style.newline
	}
	current := f.top
	for _, statement := range document.Statements {
		e := readStatement(text, statement)
		if e.hidesPair() {
			return nil, fmt.Errorf("%s: a key of this inline table is defined twice", statement.Span)
		}
		at = e.surround(text, at, statement.Span)
		if statement.IsHeader {
			current.after, e.gap = cutTrailingComments(current, e.gap)
			current, f.sections = e, append(f.sections, e)
		} else {
			current.members, current.parent = append(current.members, e), false
		}
	}
	current.after, f.trailer = cutTrailingComments(current, text[at:])
	f.style.learnLayout(f.sections)
	return f, nil
}

func readStatement(text string, statement tomldoc.Statement) *entry {
	first, last := statement.Names[0], statement.Names[len(statement.Names)-1]
	if !statement.IsHeader {
		e := readValue(text, statement.Key, statement.Node)
		e.readKey(text, statement.Names)
		e.equals = text[last.End:statement.Node.Span.Start]
		return e
	}
	e := &entry{
		kind: section, key: statement.Key, opening: text[statement.Span.Start:first.Start],
		closing: text[last.End:statement.Span.End],
	}
	if strings.HasPrefix(e.opening, "[[") {
		e.kind = itemSection
	}
	e.readKey(text, statement.Names)
	e.parent = len(statement.Node.Entries) > 0
	return e
}

func (e *entry) readKey(text string, names []source.Span) {
	e.spelling = text[names[0].Start:names[len(names)-1].End]
	for _, name := range names {
		e.spellings = append(e.spellings, text[name.Start:name.End])
	}
	e.names = namesOf(e.spelling)
}

// namesOf decodes a key that the parser has accepted.
func namesOf(spelling string) Key {
	names, ok := tomldoc.ParseKey(spelling)
	if ok && !strings.Contains(spelling, `\`) {
		return names
	}
	if document, err := tomldoc.Parse(&source.File{Data: []byte(spelling + "=0")}, tomldoc.V24); err == nil {
		return document.Statements[0].Key
	}
	return names
}

func readValue(text string, key Key, node *tomldoc.Node) *entry {
	e, at := &entry{key: key, data: node.Scalar}, node.Span.Start
	add := func(member *entry, span source.Span) {
		if len(e.members) == 0 {
			e.opening = text[at:span.Start]
		} else {
			member.gap = text[at:span.Start]
		}
		e.members, at = append(e.members, member), span.End
	}
	switch node.Kind {
	case tomldoc.Scalar:
		e.opening = text[at:node.Span.End]
		return e
	case tomldoc.Array:
		e.kind = array
		for i, item := range node.Items {
			add(readValue(text, key.Child(strconv.Itoa(i)), item), item.Span)
		}
	case tomldoc.Table:
		e.kind = inlineTable
		for _, pair := range inlinePairs(node, nil, nil) {
			if pair.Span.End > node.Span.End { // A later statement adds it, which TOML forbids.
				continue
			}
			member := readValue(text, key.Child(pair.names...), pair.Value)
			member.names, member.spelling = pair.names, text[pair.Span.Start:pair.NameSpan.End]
			member.equals = text[pair.NameSpan.End:pair.Value.Span.Start]
			add(member, pair.Span)
		}
	}
	if len(e.members) == 0 {
		e.opening, at = text[at:at+1], at+1
	}
	e.closing = text[at:node.Span.End]
	return e
}

// hidesPair reports whether a value has a pair between its members, which a later one has overridden.
func (e *entry) hidesPair() bool {
	between := e.gap
	if e.kind == inlineTable {
		between += e.opening + e.closing
	}
	for line := range strings.Lines(between) {
		if code, _, _ := strings.Cut(line, "#"); strings.Contains(code, "=") {
			return true
		}
	}
	return slices.ContainsFunc(e.members, (*entry).hidesPair)
}

type inlinePair struct {
	*tomldoc.Entry

	names Key
}

// inlinePairs returns the pairs of an inline table as they are written, dotted keys undone.
func inlinePairs(table *tomldoc.Node, above Key, pairs []inlinePair) []inlinePair {
	for _, member := range table.Entries {
		if member.Value.Kind == tomldoc.Table && !member.Value.Inline {
			pairs = inlinePairs(member.Value, above.Child(member.Name), pairs)
		} else {
			pairs = append(pairs, inlinePair{member, above.Child(member.Name)})
		}
	}
	if above == nil {
		slices.SortFunc(pairs, func(a, b inlinePair) int { return cmp.Compare(a.Span.Start, b.Span.Start) })
	}
	return pairs
}

// surround takes the text from an offset to the end of the statement's line, and returns that end.
func (e *entry) surround(text string, from int, span source.Span) int {
	line := from + strings.LastIndexByte(text[from:span.Start], '\n') + 1
	own := line
	for own > from {
		previous := from + strings.LastIndexByte(text[from:own-1], '\n') + 1
		if isBlank(text[previous:own]) {
			break
		}
		own = previous
	}
	end := span.End + strings.IndexByte(text[span.End:], '\n') + 1
	e.gap, e.comments, e.indent, e.tail = text[from:own], text[own:line], text[line:span.Start], text[span.End:end]
	return end
}

// cutTrailingComments splits off the comment lines that follow a section with no blank line between.
func cutTrailingComments(above *entry, gap string) (trailing, rest string) {
	if above.key == nil && len(above.members) == 0 {
		return "", gap
	}
	end := 0
	for line := range strings.Lines(gap) {
		if isBlank(line) {
			break
		}
		end += len(line)
	}
	return gap[:end], gap[end:]
}

func isBlank(text string) bool { return strings.Trim(text, " \t\r\n") == "" }
