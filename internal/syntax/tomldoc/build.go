package tomldoc

import (
	"bytes"
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"ctrdlint/merge/source"
)

// builder turns go-toml's syntax tree into a Document. It gives no verdict: of two values
// for one key it keeps the later, and only remembers the clash.
type builder struct {
	data     []byte
	document *Document

	table  *Node
	key    Key
	header source.Span
	// defined holds the tables that a header or a dotted key has defined.
	defined map[*Node]bool

	// dotted holds the tables that a dotted key has made.
	dotted map[*Node]bool
	// entangled is set when a statement's validity may depend on one far above it.
	entangled bool

	repeated, first source.Span
	repeatedTable   bool
	// newSyntax is the first use of something that TOML 1.0 lacks.
	newSyntax     source.Span
	newSyntaxName string

	entries, limit int
	// excess is the limit that the file has passed, if any.
	excess error
}

// build reads data, which has the offsets of the file. After an error it holds what came before.
func build(file *source.File, data []byte, limit int) (*builder, error) {
	root := &Node{Kind: Table, Span: source.Span{File: file}}
	b := &builder{
		data: data, document: &Document{File: file, Root: root}, table: root, limit: limit,
		defined: map[*Node]bool{}, dotted: map[*Node]bool{},
	}
	parser := borrowParser(data)
	defer parsers.Put(parser)
	for b.excess == nil && parser.NextExpression() {
		if expression := parser.Expression(); expression.Kind == unstable.KeyValue {
			b.document.Statements = append(b.document.Statements, b.addPair(b.table, b.key, expression))
		} else {
			b.openTable(expression)
		}
	}
	return b, cmp.Or(b.excess, parser.Error())
}

func (b *builder) span(start, end int) source.Span {
	return source.Span{File: b.document.File, Start: start, End: end}
}

func (b *builder) rawSpan(node *unstable.Node) source.Span {
	return b.span(int(node.Raw.Offset), int(node.Raw.Offset+node.Raw.Length))
}

// names returns above followed by the parts of an expression's key, and the spans of those parts.
func (b *builder) names(above Key, expression *unstable.Node) (Key, []source.Span) {
	count := 0
	for parts := expression.Key(); parts.Next(); {
		count++
	}
	key, spans := append(make(Key, 0, len(above)+count), above...), make([]source.Span, 0, count)
	for parts := expression.Key(); parts.Next(); {
		key, spans = append(key, string(parts.Node().Data)), append(spans, b.rawSpan(parts.Node()))
		b.checkEscapes(spans[len(spans)-1])
	}
	if len(key) > maxDepth {
		b.excess = tooDeep(spans[0])
	}
	return key, spans
}

func (b *builder) openTable(expression *unstable.Node) {
	names, spans := b.names(nil, expression)
	isItem, last := expression.Kind == unstable.ArrayTable, len(names)-1
	start, end := bytes.LastIndexByte(b.data[:spans[0].Start], '['), b.skipTo(spans[last].End, ']')+1
	if isItem {
		start, end = start-1, end+1
	}
	b.header, b.table, b.key = b.span(start, end), b.document.Root, make(Key, 0, len(names))
	for i, name := range names {
		b.key = append(b.key, name)
		if i == last && isItem {
			b.table = b.appendItem(name, spans[i])
		} else {
			b.table = b.descend(b.table, name, spans[i], b.header)
		}
		b.entangled = b.entangled || b.dotted[b.table] || b.table.Kind == Array && i < last
		if b.table.Kind == Array {
			b.key = append(b.key, strconv.Itoa(len(b.table.Items)-1))
			b.table = b.table.Items[len(b.table.Items)-1]
		}
	}
	if b.defined[b.table] {
		b.clash(b.header, b.table.Span, true)
	} else {
		b.defined[b.table], b.table.Span = true, b.header
	}
	statement := Statement{Key: b.key, Names: spans, Span: b.header, IsHeader: true, Node: b.table}
	b.document.Statements = append(b.document.Statements, statement)
}

func isTableArray(node *Node) bool { return node.Kind == Array && !node.Inline }

func (b *builder) appendItem(name string, nameSpan source.Span) *Node {
	array := b.table.Get(name)
	if array == nil || !isTableArray(array) {
		array = &Node{Kind: Array, Span: b.header}
		b.put(b.table, &Entry{Name: name, NameSpan: nameSpan, Span: b.header, Value: array})
	}
	array.Items = append(array.Items, &Node{Kind: Table, Span: b.header})
	return array
}

// descend returns a member that is a table or an array of tables, making it if need be.
func (b *builder) descend(table *Node, name string, nameSpan, statement source.Span) *Node {
	member := table.Get(name)
	if member == nil || member.Kind != Table && !isTableArray(member) {
		member = &Node{Kind: Table, Span: statement}
		b.put(table, &Entry{Name: name, NameSpan: nameSpan, Span: statement, Value: member})
	} else if member.Inline {
		b.clash(statement, member.Span, true)
	}
	return member
}

func (b *builder) put(table *Node, entry *Entry) {
	// Measure cannot see how many tables the dots of a key make.
	b.entries++
	if b.entries > b.limit {
		b.excess = tooMany(b.document.File, b.limit)
	}
	if earlier := table.Entry(entry.Name); earlier != nil {
		b.clash(entry.Span, earlier.Span, false)
		*earlier = *entry
	} else {
		table.add(entry)
	}
}

func (b *builder) clash(repeated, first source.Span, isTable bool) {
	if b.repeated.IsZero() {
		b.repeated, b.first, b.repeatedTable = repeated, first, isTable
	}
}

func (b *builder) addPair(table *Node, above Key, expression *unstable.Node) Statement {
	key, spans := b.names(above, expression)
	last := len(spans) - 1
	value := b.value(key, expression.Value(), b.skipTo(spans[last].End, '=')+1)
	span := b.span(spans[0].Start, value.Span.End)
	for i, name := range key[len(above) : len(key)-1] {
		if earlier := table.Get(name); earlier != nil && !b.dotted[earlier] {
			b.entangled = true
		}
		table = b.descend(table, name, spans[i], span)
		if table.Kind == Array {
			table = table.Items[len(table.Items)-1]
		}
		b.defined[table], b.dotted[table] = true, true
	}
	b.put(table, &Entry{Name: key.Last(), NameSpan: spans[last], Span: span, Header: b.header, Value: value})
	return Statement{Key: key, Names: spans, Span: span, Node: value}
}

// value converts a node that starts at or after from. The parser gives no extent for arrays and
// inline tables, so their brackets are found beside their neighbours.
func (b *builder) value(key Key, node *unstable.Node, from int) *Node {
	switch node.Kind {
	case unstable.Array:
		start := b.skipTo(from, '[')
		array, end := &Node{Kind: Array, Inline: true}, start+1
		for items := node.Children(); items.Next(); {
			item := b.value(key, items.Node(), end)
			array.Items, end = append(array.Items, item), item.Span.End
		}
		array.Span = b.span(start, b.skipTo(end, ']')+1)
		return array
	case unstable.InlineTable:
		return b.inlineTable(key, node)
	default:
		return &Node{Scalar: b.scalar(node), Span: b.rawSpan(node)}
	}
}

func (b *builder) inlineTable(key Key, node *unstable.Node) *Node {
	start := int(node.Raw.Offset)
	table, end := &Node{Kind: Table, Inline: true}, start+1
	for pairs := node.Children(); pairs.Next(); {
		pair := b.addPair(table, key, pairs.Node()).Span
		b.forbid(end, pair.Start, '\n', "a line break inside an inline table")
		end = pair.End
	}
	closing := b.skipTo(end, '}')
	b.forbid(end, closing, '\n', "a line break inside an inline table")
	b.forbid(end, closing, ',', "a trailing comma in an inline table")
	table.Span = b.span(start, closing+1)
	return table
}

// skipTo finds the next mark, skipping comments. Only space and punctuation lie between.
func (b *builder) skipTo(at int, mark byte) int {
	for ; at < len(b.data)-1 && b.data[at] != mark; at++ {
		if b.data[at] == '#' {
			at = lineEnd(b.data, at) - 1
		}
	}
	return at
}

func (b *builder) scalar(node *unstable.Node) any {
	value := plainScalar(node)
	if node.Kind == unstable.String {
		b.checkEscapes(b.rawSpan(node))
	}
	text, _ := value.(DateTime)
	if colon := strings.IndexByte(string(text), ':'); colon >= 0 {
		end := min(colon+3, len(text))
		minutes, rest := text[:end], text[end:]
		if !strings.HasPrefix(string(rest), ":") {
			b.noteNewSyntax(b.rawSpan(node), "a time without seconds")
			return minutes + ":00" + rest
		}
	}
	return value
}

func plainScalar(node *unstable.Node) any {
	switch node.Kind {
	case unstable.String:
		return string(node.Data)
	case unstable.Bool:
		return node.Data[0] == 't'
	case unstable.Integer:
		number, _ := strconv.ParseInt(string(node.Data), 0, 64) // The verdict refuses what does not fit.
		return number
	case unstable.Float:
		if bytes.HasSuffix(node.Data, []byte("nan")) {
			return math.NaN()
		}
		number, _ := strconv.ParseFloat(strings.ReplaceAll(string(node.Data), "_", ""), 64)
		return number
	default:
		return DateTime(node.Data)
	}
}

func (b *builder) checkEscapes(quoted source.Span) {
	if b.data[quoted.Start] != '"' {
		return
	}
	for at := quoted.Start; at < quoted.End-1; at++ {
		if b.data[at] == '\\' {
			at++
			if b.data[at] == 'x' {
				b.noteNewSyntax(b.span(at-1, at+1), `the escape \x`)
			}
		}
	}
}

func (b *builder) forbid(start, end int, mark byte, name string) {
	if at := bytes.IndexByte(b.data[start:end], mark); at >= 0 {
		b.noteNewSyntax(b.span(start+at, start+at+1), name)
	}
}

func (b *builder) noteNewSyntax(span source.Span, name string) {
	if b.newSyntax.IsZero() {
		b.newSyntax, b.newSyntaxName = span, name
	}
}
