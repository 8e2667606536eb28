package yamldoc

import (
	"bytes"
	"encoding/json"
	"fmt"

	"go.yaml.in/yaml/v3"

	"ctrdlint/merge/source"
)

// jsonDocuments reads a stream of JSON objects, which YAML does not quite cover. It returns nil
// for any other text. Its nodes have no line, and their byte offset as column.
func jsonDocuments(file *source.File) (func() (*yaml.Node, error), *places) {
	if !bytes.HasPrefix(bytes.TrimSpace(file.Data), []byte("{")) {
		return nil, nil
	}
	for check := json.NewDecoder(bytes.NewReader(file.Data)); check.More(); {
		if check.Decode(new(json.RawMessage)) != nil {
			return nil, nil
		}
	}
	decoder := json.NewDecoder(bytes.NewReader(file.Data))
	decoder.UseNumber()
	return func() (*yaml.Node, error) { return jsonValue(decoder, file.Data) }, &places{file: file}
}

func jsonValue(decoder *json.Decoder, data []byte) (*yaml.Node, error) {
	rest := bytes.TrimLeft(data[decoder.InputOffset():], " \t\r\n:,")
	node := &yaml.Node{Kind: yaml.ScalarNode, Column: len(data) - len(rest)}
	token, err := decoder.Token()
	if err != nil {
		return nil, err
	}
	switch token := token.(type) {
	case nil:
		node.Value = "null"
	case string:
		node.Value, node.Style = token, yaml.DoubleQuotedStyle
	case json.Delim:
		node.Kind = yaml.MappingNode
		if token == '[' {
			node.Kind = yaml.SequenceNode
		}
		for decoder.More() {
			child, err := jsonValue(decoder, data)
			if err != nil {
				return nil, err
			}
			node.Content = append(node.Content, child)
		}
		_, err = decoder.Token()
	default:
		node.Value = fmt.Sprint(token)
	}
	return node, err
}
