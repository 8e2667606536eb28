package inspect

import (
	"io"
	"slices"
	"strings"

	"ctrdlint/internal/show"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge"
)

// DumpTOML returns the dump. With annotate, a comment after each value says where it comes from.
func (v View) DumpTOML(annotate bool) string {
	var out strings.Builder
	v.dumpTable(&out, v.Result.Printed(), nil, annotate)
	return strings.TrimPrefix(out.String(), "\n")
}

// dumpTable prints a table's values, then its tables. header is its path without the indexes of arrays.
func (v View) dumpTable(out *strings.Builder, table *merge.Value, header merge.Key, annotate bool) {
	members := slices.Clone(table.Members())
	if version := table.Get("version"); len(header) == 0 {
		members = slices.DeleteFunc(members, func(member *merge.Value) bool { return member == version })
		members = slices.Insert(members, 0, version)
	}
	for _, member := range members {
		if !isLeaf(member) {
			continue
		}
		out.WriteString(v.Line(tomldoc.QuoteName(member.Name())+" = ") + v.TOML(member.Key(), member.Data()))
		if annotate {
			out.WriteString("  # " + v.Line(v.origin(member)))
		}
		out.WriteByte('\n')
	}
	for _, member := range members {
		key := header.Child(member.Name())
		switch {
		case isLeaf(member):
		case member.IsTable():
			if len(member.Members()) == 0 || slices.ContainsFunc(member.Members(), isLeaf) {
				out.WriteString("\n" + v.Line("["+key.String()+"]") + "\n")
			}
			v.dumpTable(out, member, key, annotate)
		default:
			for _, item := range member.Members() {
				out.WriteString("\n" + v.Line("[["+key.String()+"]]") + "\n")
				v.dumpTable(out, item, key, annotate)
			}
		}
	}
}

func isLeaf(value *merge.Value) bool { return !value.IsTable() && len(value.Members()) == 0 }

type annotatedDump struct {
	Schema int              `json:"schema"`
	Values []annotatedValue `json:"values"`
}

type annotatedValue struct {
	Key     string `json:"key"`
	Value   any    `json:"value"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Unused  bool   `json:"unused"`
	Unknown bool   `json:"unknown,omitempty"`
	// Definition is where a variable gets the value.
	Definition *show.Place `json:"definition,omitempty"`
}

// WriteJSON prints the dump as nested objects or, with annotate, as a list of values with their places.
func (v View) WriteJSON(w io.Writer, annotate bool) error {
	if !annotate {
		return show.WriteJSON(w, v.Printer, v.JSONValue(nil, v.Result.Printed().Data()))
	}
	dump := annotatedDump{Schema: 1}
	for value := range v.Result.Printed().Leaves() {
		place := show.PlaceOf(value.Span())
		entry := annotatedValue{
			Key: value.Key().String(), Value: v.JSONValue(value.Key(), value.Data()),
			File: place.File, Line: place.Line, Unused: value.Unused(), Unknown: value.HasPlaceholder(),
		}
		if writes := value.Writes(); len(writes) > 0 && !definitionOf(writes[0]).IsZero() {
			entry.Definition = new(show.PlaceOf(definitionOf(writes[0])))
		}
		dump.Values = append(dump.Values, entry)
	}
	return show.WriteJSON(w, v.Printer, dump)
}
