//go:build external && linux

package oracle_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing/fstest"

	"ctrdlint/internal/syntax/tomldoc"
)

// tree is a generated node, in a form that can be shrunk.
type tree []file

type file struct {
	// path starts at /etc/containerd.
	path    string
	version int
	imports []string
	pairs   []pair
	// style decides which tables are written inline or with dotted keys.
	style uint64
}

type pair struct {
	key   tomldoc.Key
	value any
	// typed gives the key's proxy plugin a type as well, without which few trees would load.
	typed bool
}

func (t tree) files() fstest.MapFS {
	files := fstest.MapFS{}
	for _, each := range t {
		files["etc/containerd/"+each.path] = &fstest.MapFile{Data: []byte(each.text())}
	}
	return files
}

func (t tree) String() string {
	var text strings.Builder
	for _, each := range t {
		fmt.Fprintf(&text, "-- etc/containerd/%s --\n%s", each.path, each.text())
	}
	return text.String()
}

func (f file) text() string {
	root := map[string]any{}
	if f.version != 0 {
		root["version"] = int64(f.version)
	}
	for _, entry := range f.imports {
		list, _ := root["imports"].([]any)
		root["imports"] = append(list, entry)
	}
	for _, each := range f.pairs {
		if put(root, each.key, each.value); each.typed {
			put(root, each.key[:2].Child("type"), "snapshot")
		}
	}
	var text strings.Builder
	f.write(&text, nil, root)
	return text.String()
}

// put sets a key unless that would clash with an earlier one, so the text is always valid TOML.
func put(table map[string]any, key tomldoc.Key, value any) {
	for _, name := range key[:len(key)-1] {
		if table[name] == nil {
			table[name] = map[string]any{}
		}
		var ok bool
		table, ok = table[name].(map[string]any)
		if !ok {
			return
		}
	}
	if own, isTable := value.(map[string]any); isTable {
		value = maps.Clone(own)
	}
	if table[key.Last()] == nil {
		table[key.Last()] = value
	}
}

// The ways to write a table; any other number means a header.
const (
	inline = iota
	dotted
	styles = 10
)

func (f file) styleOf(key tomldoc.Key) uint64 {
	sum := f.style
	for _, b := range []byte(key.String()) {
		sum = sum*1099511628211 + uint64(b)
	}
	return sum >> 32 % styles
}

func (f file) write(text *strings.Builder, key tomldoc.Key, table map[string]any) {
	var lines, headed []string
	for _, name := range slices.Sorted(maps.Keys(table)) {
		member, isTable := table[name].(map[string]any)
		switch style := f.styleOf(key.Child(name)); {
		case isTable && style == dotted && len(member) > 0:
			for _, inner := range slices.Sorted(maps.Keys(member)) {
				lines = append(lines, tomldoc.Key{name, inner}.String()+" = "+tomldoc.Format(member[inner]))
			}
		case (isTable || isTableList(table[name])) && style != inline:
			headed = append(headed, name)
		default:
			lines = append(lines, tomldoc.QuoteName(name)+" = "+tomldoc.Format(table[name]))
		}
	}
	if len(key) > 0 && (len(lines) > 0 || len(table) == 0) {
		fmt.Fprintf(text, "[%s]\n", key)
	}
	text.WriteString(strings.Join(append(lines, ""), "\n"))
	for _, name := range headed {
		if member, isTable := table[name].(map[string]any); isTable {
			f.write(text, key.Child(name), member)
			continue
		}
		items, _ := table[name].([]any)
		for _, item := range items {
			fmt.Fprintf(text, "[[%s]]\n", key.Child(name))
			member, _ := item.(map[string]any)
			file{style: f.style}.write(text, nil, member)
		}
	}
}

func isTableList(value any) bool {
	items, _ := value.([]any)
	return len(items) > 0 && tomldoc.TypeName(items[0]) == "a table"
}

// shrink removes pairs and files for as long as the tree still fails.
func (t tree) shrink(fails func(tree) bool) tree {
	for i := range slices.Backward(t) {
		if smaller := slices.Delete(slices.Clone(t), i, i+1); i > 0 && fails(smaller) {
			t = smaller
			continue
		}
		for j := range slices.Backward(t[i].pairs) {
			smaller := slices.Clone(t)
			smaller[i].pairs = slices.Delete(slices.Clone(t[i].pairs), j, j+1)
			if fails(smaller) {
				t = smaller
			}
		}
	}
	return t
}
