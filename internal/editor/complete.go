package editor

import (
	"cmp"
	"slices"
	"strings"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/reference"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge/release"
	"ctrdlint/merge/source"
)

// Completion is something to type at the cursor.
type Completion struct {
	Label string
	// Text replaces the span Replaces, which holds what has been typed of it.
	Text     string
	Replaces source.Span
	// Detail names a key's type, and is empty for a value.
	Detail, Meaning string
	IsDeprecated    bool
}

// completer makes the completions at one cursor.
type completer struct {
	surroundings
	cursor source.Span
	rel    release.Release
	// node is one that reads the file. Its view has no result if there is none.
	node Node
}

// Complete returns the tables, keys or values that the file's release takes at a cursor. The file may be newer than
// the analysis.
func (a *Analysis) Complete(cursor source.Span) []Completion {
	around, ok := a.surroundingsOf(cursor)
	line := cursor.File.Line(cursor.Line())
	typed := strings.TrimLeft(string(cursor.File.Data[line.Start:cursor.Start]), " \t")
	if !ok || strings.Contains(typed, "#") {
		return nil
	}
	c := completer{surroundings: around, cursor: cursor, rel: a.releaseOf(cursor.File.Name)}
	c.node, _ = a.nodeOf(cursor.File.Name)
	if key, isPair := keyOf(typed); isPair {
		_, value, _ := strings.Cut(typed, "=")
		return c.values(c.table.Child(key...), strings.TrimLeft(value, " \t"))
	}
	if header, isHeader := strings.CutPrefix(typed, "["); isHeader {
		return c.names(nil, strings.TrimPrefix(header, "["), true)
	}
	return c.names(c.table, typed, false)
}

// at returns a key's node in the config version of the file, or else in any version that the release reads.
func (c completer) at(key tomldoc.Key) *reference.Node {
	newest := profile.Of(c.rel).ConfigVersion
	version := c.version
	if result := c.node.View.Result; version == 0 && result != nil && result.Version > 1 {
		version = result.Version
	}
	if node := reference.Tree(c.file, c.rel, min(cmp.Or(version, newest), newest)).At(key); node != nil {
		return node
	}
	return reference.Tree(c.file, c.rel, reference.Accepted(c.rel, c.version)...).At(key)
}

// names completes the last part of a dotted key below a table: to a table in a header, and else to a key.
func (c completer) names(table tomldoc.Key, typed string, inHeader bool) []Completion {
	start := lastPart(typed, ".")
	last := typed[start:]
	if start > 0 {
		parts, ok := tomldoc.ParseKey(typed[:start-1])
		if !ok {
			return nil
		}
		table = table.Child(parts...)
	}
	node := c.at(table)
	if node == nil || strings.ContainsAny(last, " ]={%") {
		return nil
	}
	if node.Type == reference.List {
		node = node.Members[reference.Any]
	}
	var found []Completion
	for _, name := range node.Names() {
		member := node.Members[name]
		isSet := !inHeader && start == 0 && c.set[name]
		if name == reference.Any || member.Entry == nil || member.Type.IsTable() != inHeader || isSet {
			continue
		}
		made := c.completion(tomldoc.QuoteName(name), last)
		if rest := c.restOfLine(made.Replaces.End); !inHeader && !strings.Contains(rest, "=") {
			made.Text += " = "
		}
		end := member.Deprecation()
		made.Detail, made.Meaning = member.Type.Words(), member.Meaning
		made.IsDeprecated = end != nil && end.Deprecated.Has(c.rel)
		found = append(found, made)
	}
	if inHeader && table.Last() == "runtimes" {
		for _, handler := range c.handlers() {
			found = append(found, c.completion(tomldoc.QuoteName(handler), last))
		}
	}
	return found
}

// values completes the value of a key, or an item of it.
func (c completer) values(key tomldoc.Key, typed string) []Completion {
	node := c.at(key)
	if node == nil || node.Entry == nil {
		return nil
	}
	values, _ := node.Values(c.rel)
	switch {
	case node.Type == reference.Boolean:
		values = []any{true, false}
	case key.Last() == "default_runtime_name":
		values = asValues(c.handlers())
	case key.Last() == "snapshotter" && c.node.View.Result != nil:
		values = append(values, asValues(cri.Of(c.node.View.Result).Proxies("snapshot"))...)
	case len(values) == 0 && !strings.HasPrefix(typed, "[") && node.Default != nil && !tomldoc.IsZero(node.Default):
		values = []any{node.Default}
	}
	last := strings.TrimLeft(typed[lastPart(typed, "[,"):], " ")
	var found []Completion
	for _, value := range values {
		if _, isList := value.([]any); node.Type == reference.Strings && !isList && !strings.HasPrefix(typed, "[") {
			value = []any{value}
		}
		found = append(found, c.completion(tomldoc.Format(value), last))
	}
	return found
}

func asValues(names []string) []any {
	values := make([]any, len(names))
	for i, name := range names {
		values[i] = name
	}
	return values
}

// handlers returns the node's runtimes, less those whose names a template has yet to fill in.
func (c completer) handlers() []string {
	if c.node.View.Result == nil {
		return []string{"runc"}
	}
	return slices.DeleteFunc(cri.Of(c.node.View.Result).Handlers(), tomldoc.HasPlaceholder)
}

// completion returns a text in place of what was typed before the cursor. It keeps the kind of quote that was
// opened, and takes in the closing one that an editor has added.
func (c completer) completion(text, typed string) Completion {
	replaces := c.cursor
	replaces.Start -= len(typed)
	if typed != "" && (typed[0] == '"' || typed[0] == '\'') {
		if text[0] == '"' {
			text = strings.ReplaceAll(text, `"`, typed[:1])
		}
		if strings.HasPrefix(c.restOfLine(replaces.End), typed[:1]) {
			replaces.End++
		}
	}
	return Completion{Label: text, Text: text, Replaces: replaces}
}

func (c completer) restOfLine(offset int) string {
	return string(c.cursor.File.Data[offset:c.cursor.File.Line(c.cursor.Line()).End])
}

// lastPart returns the offset that follows the last of some separators outside quotes, or 0.
func lastPart(text, separators string) int {
	start, quote := 0, rune(0)
	for at, char := range text {
		switch {
		case char == quote:
			quote = 0
		case quote != 0:
		case char == '"' || char == '\'':
			quote = char
		case strings.ContainsRune(separators, char):
			start = at + 1
		}
	}
	return start
}
