package tomldoc

import "github.com/pelletier/go-toml/v2/unstable"

// Opens is the value that Scan gives for a table: one that a header or braces open, or a new item of an array of
// tables.
type Opens int

// What a header can open.
const (
	OpensTable Opens = iota
	OpensItem
)

// Scan calls visit with the full key of each table and value of TOML that is known to be valid.
// It builds no tree and keeps no places. The key is reused between calls, and holds no array indexes.
func Scan(data []byte, visit func(key Key, value any)) error {
	s := scanner{text: string(data), visit: visit}
	parser := borrowParser(data)
	defer parsers.Put(parser)
	header := make(Key, 0, 16)
	for parser.NextExpression() {
		switch expression := parser.Expression(); expression.Kind {
		case unstable.KeyValue:
			s.pair(header, expression)
		case unstable.ArrayTable:
			header = s.extend(header[:0], expression)
			visit(header, OpensItem)
		default:
			header = s.extend(header[:0], expression)
			visit(header, OpensTable)
		}
	}
	return parser.Error()
}

type scanner struct {
	text  string
	visit func(Key, any)
}

// content returns a key's or string's text, as a part of the whole where it has no escapes.
func (s *scanner) content(node *unstable.Node) string {
	raw := s.text[node.Raw.Offset:][:node.Raw.Length]
	if quotes := (len(raw) - len(node.Data)) / 2; raw[quotes:][:len(node.Data)] == string(node.Data) {
		return raw[quotes:][:len(node.Data)]
	}
	return string(node.Data)
}

func (s *scanner) extend(key Key, expression *unstable.Node) Key {
	for parts := expression.Key(); parts.Next(); {
		key = append(key, s.content(parts.Node()))
	}
	return key
}

func (s *scanner) pair(above Key, expression *unstable.Node) {
	key, node := s.extend(above, expression), expression.Value()
	if node.Kind != unstable.InlineTable {
		s.visit(key, s.value(node))
		return
	}
	s.visit(key, OpensTable)
	for pairs := node.Children(); pairs.Next(); {
		s.pair(key, pairs.Node())
	}
}

func (s *scanner) value(node *unstable.Node) any {
	switch node.Kind {
	case unstable.Array:
		items := []any{}
		for children := node.Children(); children.Next(); {
			items = append(items, s.value(children.Node()))
		}
		return items
	case unstable.String:
		return s.content(node)
	default:
		return plainScalar(node)
	}
}
