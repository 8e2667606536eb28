package main

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"ctrdlint/internal/profile"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge/source"
)

// readLines returns the newest known release of each line, after which its folder is named.
func readLines(releases fs.FS) ([]profile.Version, error) {
	entries, err := fs.ReadDir(releases, ".")
	if err != nil {
		return nil, err
	}
	var lines []profile.Version
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		var line profile.Version
		if _, err := fmt.Sscanf(entry.Name(), "%d.%d.%d", &line.Major, &line.Minor, &line.Patch); err != nil {
			return nil, fmt.Errorf("%s: not a release: %w", entry.Name(), err)
		}
		lines = append(lines, line)
	}
	slices.SortFunc(lines, profile.Version.Compare)
	return lines, nil
}

// readSchema returns the keys and defaults of one patch release of a line.
func readSchema(releases fs.FS, line, version profile.Version) (*profile.Field, error) {
	root := &profile.Field{Kind: profile.Struct}
	changes := &amender{root: root, version: version}
	return root, errors.Join(
		scan(releases, line.String()+"/defaults.toml", func(key tomldoc.Key, value any) { set(root, key, value) }),
		scan(releases, "hidden.toml", changes.visit),
		scan(releases, line.String()+"/patches.toml", changes.visit),
	)
}

func scan(releases fs.FS, name string, visit func(key tomldoc.Key, value any)) error {
	content, err := fs.ReadFile(releases, name)
	if err != nil {
		return err
	}
	document, err := tomldoc.Parse(&source.File{Name: name, Data: content}, tomldoc.V24)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	walk(nil, document.Root, visit)
	return nil
}

// opens is the value that stands for the start of a table, or of an item of an array of tables.
type opens int

const (
	opensTable opens = iota
	opensItem
)

// walk visits each table and value below a table, in file order. The keys hold no array indexes.
func walk(above tomldoc.Key, table *tomldoc.Node, visit func(key tomldoc.Key, value any)) {
	for _, entry := range table.Entries {
		key, node := append(slices.Clip(above), entry.Name), entry.Value
		switch {
		case node.Kind == tomldoc.Table:
			visit(key, opensTable)
			walk(key, node, visit)
		case len(node.Items) > 0 && node.Items[0].Kind == tomldoc.Table:
			for _, item := range node.Items {
				visit(key, opensItem)
				walk(key, item, visit)
			}
		default:
			visit(key, node.Data())
		}
	}
}

// set gives a key its default, from which its type follows, and makes the tables on the way.
// The name "*" stands for the shape of a map's entries, and "[]" for that of a list's items.
func set(f *profile.Field, key tomldoc.Key, value any) {
	for _, name := range key {
		f = child(f, name)
	}
	switch value {
	case opensTable:
	case opensItem:
		f.Kind = profile.List
		f.Members = append(f.Members, &profile.Field{Name: strconv.Itoa(len(f.Members)), Kind: profile.Struct})
	default:
		f.Kind, f.Default = kindOf(value), value
	}
}

func child(f *profile.Field, name string) *profile.Field {
	if kind, isShape := shapeKind(name); isShape {
		f.Kind = kind
		if f.Elem == nil {
			f.Elem = &profile.Field{Kind: profile.Struct}
		}
		return f.Elem
	}
	if f.Kind == profile.List {
		f = f.Members[len(f.Members)-1]
	}
	if f.Member(name) == nil {
		f.Members = append(f.Members, &profile.Field{Name: name, Kind: profile.Struct})
		slices.SortFunc(f.Members, func(a, b *profile.Field) int { return strings.Compare(a.Name, b.Name) })
	}
	return f.Member(name)
}

func shapeKind(name string) (profile.Kind, bool) {
	if name == "[]" {
		return profile.List, true
	}
	return profile.Map, name == "*"
}

func kindOf(value any) profile.Kind {
	switch value.(type) {
	case int64:
		return profile.Int
	case float64:
		return profile.Float
	case bool:
		return profile.Bool
	case []any:
		return profile.Strings
	default:
		return profile.String
	}
}
