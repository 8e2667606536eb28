package library

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"

	"ctrdlint/internal/assemble/template"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/internal/syntax/yamldoc"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// Sorted returns a copy of a map with its keys in order, and any other value as it is.
func Sorted(v template.Value) template.Value {
	if v.Kind != template.Map {
		return v
	}
	keys := slices.Clone(v.Keys())
	slices.SortStableFunc(keys, func(a, b template.Value) int {
		return strings.Compare(a.Text.String(), b.Text.String())
	})
	sorted := template.NewMapFor(len(keys), v.At).From(v)
	for _, key := range keys {
		value, _ := v.Find(key)
		sorted.Put(key, value)
	}
	return sorted
}

func marshal[T string | float64](scalar T) string {
	data, _ := json.Marshal(scalar) // Only a float that is not finite fails, and is then empty.
	return string(data)
}

// JSON spells a value as Go's encoding/json does.
func JSON(e *template.Eval, v template.Value) text.Text {
	if !e.Enter() {
		return nil
	}
	defer e.Leave()
	comma := text.Derive(",", v.At)
	switch v.Kind {
	case template.Null:
		return text.Derive("null", v.At)
	case template.Bool:
		return text.Derive(strconv.FormatBool(v.Bool), v.At)
	case template.Int:
		return text.Derive(strconv.FormatInt(v.Int, 10), v.At)
	case template.Float:
		return text.Derive(marshal(v.Float), v.At)
	case template.String:
		return Quote(e, v.Text, marshal, v.At)
	case template.List:
		items := Each(v.Items(), func(item template.Value) text.Text { return JSON(e, item) })
		return Enclose("[", Join(e, items, comma), "]", v.At)
	case template.Map:
		var members []text.Text
		for key, value := range Sorted(v).All() {
			name := Quote(e, e.Print(key), marshal, key.At)
			members = append(members, text.Concat(name, text.Derive(":", key.At), JSON(e, value)))
		}
		return Enclose("{", Join(e, members, comma), "}", v.At)
	default:
		return text.Placeholder(v.Name, v.At)
	}
}

// YAML spells a value in block style, without a last line feed. The text has the meaning that Helm's
// and Terraform's encoders give, and may differ from theirs in how a string is quoted.
func YAML(e *template.Eval, v template.Value) text.Text {
	var out template.Output
	writeYAML(e, &out, v, "\n")
	return out.Text()
}

// writeYAML starts each line after the first with a line break and its indentation.
func writeYAML(e *template.Eval, out *template.Output, v template.Value, newLine string) {
	if v.Kind == template.String && isPlain(v.Text.String()) {
		e.Write(out, v.Text)
		return
	}
	if len(v.Items()) == 0 || !e.Enter() {
		e.Write(out, JSON(e, v))
		return
	}
	defer e.Leave()
	v = Sorted(v)
	deeper := newLine + "  "
	for i, item := range v.Items() {
		if i > 0 {
			e.Write(out, text.Derive(newLine, v.At))
		}
		if v.Kind == template.List {
			e.Write(out, text.Derive("- ", item.At))
			writeYAML(e, out, item, deeper)
			continue
		}
		key, below := v.Keys()[i], newLine // A list is not indented below its key.
		if item.Kind == template.Map {
			below = deeper
		}
		colon := ": "
		if len(item.Items()) > 0 {
			colon = ":" + below
		}
		writeYAML(e, out, key, newLine)
		e.Write(out, text.Derive(colon, key.At))
		writeYAML(e, out, item, below)
	}
}

// isPlain reports whether YAML reads a word as that string when it has no quotes.
func isPlain(word string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyz/_"
	word = strings.ToLower(word)
	if word == "" || !strings.Contains(letters, word[:1]) || strings.Trim(word, letters+"0123456789.-") != "" {
		return false
	}
	return !slices.Contains([]string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}, word)
}

// FromYAML returns the first document of a YAML or JSON string. It is unknown if that does not parse.
func FromYAML(e *template.Eval, v template.Value, scalar func(yamldoc.Node) template.Value) template.Value {
	const costOfParsing = 16
	if e.Settle(v).Kind != template.String || !e.Spend(v.Text.Len()*costOfParsing) {
		return template.NewUnknown("", v.At)
	}
	documents, err := yamldoc.Rendered(v.Text.File("YAML"))
	switch {
	case err != nil:
		return template.NewUnknown("", v.At)
	case len(documents) == 0:
		return template.NewNull(v.At)
	}
	return template.FromYAMLWith(documents[0], scalar)
}

// TOML spells a map as a TOML document. The layout may differ from that of a real encoder.
func TOML(e *template.Eval, table template.Value) text.Text {
	var out template.Output
	writeTable(e, &out, nil, table)
	return out.Text()
}

func writeTable(e *template.Eval, out *template.Output, header text.Text, table template.Value) {
	if !e.Enter() {
		return
	}
	defer e.Leave()
	table = Sorted(table)
	for key, value := range table.All() {
		if value.Kind != template.Map && value.Kind != template.Null {
			e.Write(out, text.Concat(tomlPair(e, key, value), text.Derive("\n", value.At)))
		}
	}
	for key, value := range table.All() {
		if value.Kind != template.Map {
			continue
		}
		name := text.Concat(header, tomlKey(e, key))
		// The bracket has the last key's place, so that a finding on the table stands on that line.
		e.Write(out, text.Concat(text.Derive("[", key.At), name, text.Derive("]\n", key.At)))
		writeTable(e, out, text.Concat(name, text.Derive(".", key.At)), value)
	}
}

func tomlPair(e *template.Eval, key, value template.Value) text.Text {
	return text.Concat(tomlKey(e, key), text.Derive(" = ", key.At), tomlValue(e, value))
}

func tomlKey(e *template.Eval, key template.Value) text.Text {
	name := e.Print(key)
	if tomldoc.QuoteName(name.String()) == name.String() {
		return name
	}
	return Quote(e, name, marshal, key.At)
}

func tomlValue(e *template.Eval, v template.Value) text.Text {
	if !e.Enter() {
		return nil
	}
	defer e.Leave()
	comma := text.Derive(", ", v.At)
	switch {
	case v.Kind == template.Float && v.Float == math.Trunc(v.Float):
		return text.Derive(strconv.FormatFloat(v.Float, 'f', 1, 64), v.At)
	case v.Kind == template.List:
		items := Each(v.Items(), func(item template.Value) text.Text { return tomlValue(e, item) })
		return Enclose("[", Join(e, items, comma), "]", v.At)
	case v.Kind == template.Map:
		var pairs []text.Text
		for key, value := range Sorted(v).All() {
			pairs = append(pairs, tomlPair(e, key, value))
		}
		return Enclose("{", Join(e, pairs, comma), "}", v.At)
	}
	return JSON(e, v)
}

// Base64 encodes a string so that a decoder gets its pieces back.
func Base64(e *template.Eval, args template.Args) template.Value {
	if len(args.List) != 1 {
		return Unknown(args)
	}
	return template.NewText(e.Print(args.List[0]).EncodeBase64())
}

// FromBase64 decodes a string.
func FromBase64(_ *template.Eval, args template.Args) template.Value {
	if len(args.List) != 1 || args.List[0].Kind != template.String {
		return Unknown(args)
	}
	decoded, err := args.List[0].Text.DecodeBase64()
	if err != nil {
		return Unknown(args)
	}
	return template.NewText(decoded)
}

// Pairs returns a map of names and values.
func Pairs(at source.Span, values map[string]template.Value) template.Value {
	all := template.NewMap(at)
	for name, value := range values {
		all.Put(template.NewString(name, at), value)
	}
	return Sorted(all)
}
