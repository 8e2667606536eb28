package main

import (
	"slices"

	"ctrdlint/internal/profile"
	"ctrdlint/internal/syntax/tomldoc"
)

// amender applies a file of [[change]] tables, line by line; releases/hidden.toml describes the format.
type amender struct {
	root    *profile.Field
	version profile.Version
	applies bool
	tables  []*profile.Field
}

func (a *amender) visit(key tomldoc.Key, value any) {
	names, _ := value.([]any)
	switch {
	case len(key) == 1:
		a.tables = a.tables[:0]
	case key[1] == "releases":
		releases, _ := value.(string)
		a.applies = profile.Range(releases).Contains(a.version)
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
				set(table, key[2:], value)
			} else {
				mark(table, names, key[1])
			}
		}
	}
}

func mark(f *profile.Field, names []any, action string) {
	f.Members = slices.DeleteFunc(f.Members, func(member *profile.Field) bool {
		if !slices.ContainsFunc(names, func(name any) bool { return name == member.Name }) {
			return false
		}
		switch action {
		case "durations":
			member.Kind = profile.Duration
		case "nanoseconds":
			member.Kind = profile.Nanoseconds
		case "free":
			member.Kind, member.Elem = profile.Map, &profile.Field{Kind: profile.Free}
		case "like_first_entry":
			member.Kind, member.Elem = profile.Map, emptied(member.Members[0])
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
	if len(f.Members) == 0 {
		f.Members = nil
	}
}

// emptied returns the field's shape with every default at zero, as a new map entry has it.
func emptied(f *profile.Field) *profile.Field {
	empty := &profile.Field{Name: f.Name, Kind: f.Kind, Elem: f.Elem}
	switch f.Kind {
	case profile.Struct:
		for _, member := range f.Members {
			empty.Members = append(empty.Members, emptied(member))
		}
	case profile.String:
		empty.Default = ""
	case profile.Int:
		empty.Default = int64(0)
	case profile.Bool:
		empty.Default = false
	case profile.Strings:
		empty.Default = []any{}
	default:
	}
	return empty
}
