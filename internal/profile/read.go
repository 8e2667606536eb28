package profile

import (
	"fmt"
	"slices"
	"strconv"

	"ctrdlint/internal/tomldoc"
)

// scan reads an embedded file. It panics on bad data, which a test that loads every release rules out.
func scan(name string, visit func(key tomldoc.Key, value any)) {
	content, err := data.ReadFile("releases/" + name)
	if err == nil {
		err = tomldoc.Scan(content, visit)
	}
	if err != nil {
		panic(fmt.Errorf("%s: %w", name, err))
	}
}

// set gives a key its default, from which its type follows, and makes the tables on the way.
// The name "*" stands for the shape of a map's entries, and "[]" for that of a list's items.
func (f *Field) set(key tomldoc.Key, value any) {
	for _, name := range key {
		f = f.child(name)
	}
	switch value {
	case tomldoc.OpensTable:
	case tomldoc.OpensItem:
		f.Kind, f.Members = List, append(f.Members, &Field{Name: strconv.Itoa(len(f.Members)), Kind: Struct})
	default:
		f.Kind, f.Default = kindOf(value), value
	}
}

func (f *Field) child(name string) *Field {
	if kind, isShape := shapeKind(name); isShape {
		if f.Kind = kind; f.Elem == nil {
			f.Elem = &Field{Kind: Struct}
		}
		return f.Elem
	}
	if f.Kind == List {
		f = f.Members[len(f.Members)-1]
	}
	// A dump names the same table again and again.
	if last := len(f.Members) - 1; last >= 0 && f.Members[last].Name == name {
		return f.Members[last]
	}
	at, found := f.find(name)
	if !found {
		f.Members = slices.Insert(f.Members, at, &Field{Name: name, Kind: Struct})
	}
	return f.Members[at]
}

func shapeKind(name string) (Kind, bool) {
	if name == "[]" {
		return List, true
	}
	return Map, name == "*"
}

func kindOf(value any) Kind {
	switch value.(type) {
	case int64:
		return Int
	case float64:
		return Float
	case bool:
		return Bool
	case []any:
		return Strings
	default:
		return String
	}
}

// amender applies a file of [[change]] tables, line by line; releases/hidden.toml describes the format.
type amender struct {
	root    *Field
	version Version
	applies bool
	tables  []*Field
}

func (a *amender) visit(key tomldoc.Key, value any) {
	names, _ := value.([]any)
	switch {
	case len(key) == 1:
		a.tables = a.tables[:0]
	case key[1] == "releases":
		releases, _ := value.(string)
		a.applies = Range(releases).Contains(a.version)
	case !a.applies:
	case key[1] == "at":
		for _, place := range names {
			text, _ := place.(string)
			key, _ := tomldoc.ParseKey(text)
			if table := a.root.At(key); table != nil {
				a.tables = append(a.tables, table)
			}
		}
	default:
		for _, table := range a.tables {
			if key[1] == "set" {
				table.set(key[2:], value)
			} else {
				table.mark(names, key[1])
			}
		}
	}
}

func (f *Field) mark(names []any, action string) {
	f.Members = slices.DeleteFunc(f.Members, func(member *Field) bool {
		if !slices.ContainsFunc(names, func(name any) bool { return name == member.Name }) {
			return false
		}
		switch action {
		case "durations":
			member.Kind = Duration
		case "nanoseconds":
			member.Kind = Nanoseconds
		case "free":
			member.Kind, member.Elem = Map, &Field{Kind: Free}
		case "like_first_entry":
			member.Kind, member.Elem = Map, member.Members[0].emptied()
		case "omit_empty":
			member.OmitEmpty = true
		case "optional":
			member.Optional = true
		case "embedded":
			member.Embedded = true
		case "boxed":
			member.Boxed = true
		case "inert":
			member.OmitEmpty, member.Inert = true, true
		}
		return action == "remove"
	})
}
