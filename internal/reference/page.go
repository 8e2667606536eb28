package reference

import (
	"fmt"
	"slices"
	"strings"

	"ctrdlint/internal/keys"
	"ctrdlint/merge/keypath"
	"ctrdlint/merge/release"
)

const introduction = "# Keys\n\n" +
	"Every key of containerd's `config.toml` and `hosts.toml`, on Linux. `ctrdlint explain --reference KEY` prints one entry.\n\n" +
	"Tables have their names in the newest config version. A `*` stands for a name of your choice. Version 1 has the names\n" +
	"of version 2, with each plugin's cut to its last part. The oldest release that is described is %s, and the newest %s.\n" +
	"This page is generated from `internal/reference`.\n"

// Page returns all entries as the Markdown of docs/keys.md.
func Page() string {
	var out strings.Builder
	fmt.Fprintf(&out, introduction, everyRelease()[0], release.Newest())
	for _, file := range []File{Config, Hosts} {
		fmt.Fprintf(&out, "\n## %s\n", file)
		writeRows(&out, file, nil)
		for _, table := range Entries() {
			if table.File == file && table.isTable() && !table.isShared {
				writeTable(&out, table)
			}
		}
	}
	return out.String()
}

// isTable reports whether the entry is a table in the releases that have it.
func (e *Entry) isTable() bool {
	shape, _ := e.On(e.lastRelease())
	return shape.Type.IsTable()
}

func writeTable(out *strings.Builder, table *Entry) {
	fmt.Fprintf(out, "\n### `%s`\n\n%s", Spell(table.Key), table.Meaning)
	if releases := spell(table.Releases()); releases != "all" {
		fmt.Fprintf(out, " Releases: %s.", releases)
	}
	if end, length := table.Deprecation(), len(table.Key); end != nil && strings.Count(end.Key, "/")+1 == length {
		fmt.Fprintf(out, " Deprecated: %s.", table.endInWords())
	}
	for version := keys.NewestVersion - 1; version > 1; version-- {
		if name := table.In(version); !slices.Equal(name, table.In(version+1)) {
			fmt.Fprintf(out, " Up to version %d it is `%s`.", version, Spell(name))
		}
	}
	out.WriteString("\n")
	writeRows(out, table.File, table)
}

// writeRows lists the values of a table, or those at the top of a file.
func writeRows(out *strings.Builder, file File, table *Entry) {
	var above keypath.Key
	if table != nil {
		above = table.Key
	}
	header := "\n| Key | Type | Default | Releases | Meaning |\n|---|---|---|---|---|\n"
	for _, entry := range Entries() {
		if entry.File != file || len(entry.Key) != len(above)+1 || !entry.Key.HasPrefix(above) || entry.isTable() {
			continue
		}
		shape, has := entry.On(entry.lastRelease())
		if !has {
			continue
		}
		defaults := entry.defaults("")
		if len(defaults) == 1 {
			defaults[0] = code(shape.Default)
		}
		fmt.Fprintf(out, "%s| `%s` | %s | %s | %s | %s |\n", header, entry.Key.Last(), shape.Type.Words(),
			strings.Join(defaults, "; "), spell(entry.Releases()), entry.inRow(table))
		header = ""
	}
}

// inRow returns the meaning with the facts that have no column, and that the table above does not imply.
func (e *Entry) inRow(table *Entry) string {
	sentences := []string{e.Meaning}
	if values := e.valuesInWords(e.lastRelease()); values != "" {
		sentences = append(sentences, "Values: "+values+".")
	}
	if end := e.Deprecation(); end != nil && (table == nil || end != table.Deprecation()) {
		sentences = append(sentences, "Deprecated: "+e.endInWords()+".")
	}
	for version := keys.NewestVersion - 1; table != nil && version > 1; version-- {
		name := e.In(version)
		if !slices.Equal(name, e.In(version+1)) && !slices.Equal(name, table.In(version).Child(e.Key.Last())) {
			sentences = append(sentences, fmt.Sprintf("Up to version %d it is `%s`.", version, Spell(name)))
		}
	}
	return strings.Join(sentences, " ")
}
