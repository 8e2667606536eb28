// Package tomledit changes TOML files and leaves every other byte as it was.
//
// Open cuts a file into entries (sections, pairs and items) that between them hold every byte, each
// with its own comments. Edits are only recorded. Apply then carries them all out, in time linear in
// the files' size, in three steps:
//
//   - detach gives each entry its new key. A header follows most of its pairs, and a pair that no
//     longer fits under its header becomes pending in the file that gets it.
//   - attach defines the entries again by TOML's rules, finds or makes a table for each pending pair,
//     and sets the new values. Two values for one key are an error.
//   - render joins the entries' text. What is new copies the file's style.
package tomledit

import (
	"maps"
	"slices"
	"strings"

	"ctrdlint/internal/syntax/tomldoc"
)

// Key is a path through tables. An item of an array is named by its index.
type Key = tomldoc.Key

// File is a TOML file and the edits that are planned for it.
type File struct {
	name     string
	style    style
	top      *entry
	sections []*entry
	// trailer is the text below the last section.
	trailer string

	routes   map[string]route
	settings []Setting
	strict   bool
	// incoming are sections from other files, and pending the pairs that still need a table.
	incoming, pending []*entry
}

// route says where a key, and all below it, goes. With no file it goes away.
type route struct {
	file *File
	key  Key
	// note is set if the text is to stay behind as a comment.
	note string
}

// Setting is a value that a key is to get, or with Appends an item that it is to gain.
type Setting struct {
	Key     Key
	Data    any
	Appends bool
}

// Blank returns a file with no text, which only records edits: for a caller that carries them out in its own way.
func Blank() *File { return &File{top: &entry{kind: section}, routes: map[string]route{}} }

// HasEdits reports whether a move, a removal or a setting is planned.
func (f *File) HasEdits() bool { return len(f.routes)+len(f.settings) > 0 }

// Route returns where a key is to go. With no file it goes away, or with a note stays as a comment.
func (f *File) Route(key Key) (into *File, to Key, note string) {
	found := f.routeOf(key)
	return found.file, found.key, found.note
}

// Settings returns the values that are planned, by the keys that the moves leave.
func (f *File) Settings() []Setting { return f.settings }

// id makes a key comparable.
func id(key Key) string { return key.String() }

// Move renames a key or table, and moves it with its comments if it has to. The destination may
// be in the same file. Of the moves and removals that cover a key, that of the longest key counts.
func (f *File) Move(key Key, into *File, to Key) { f.routes[id(key)] = route{file: into, key: to} }

// Remove deletes a key or table, and the header of a table that is left empty. Comments stay.
func (f *File) Remove(key Key) { f.routes[id(key)] = route{} }

// CommentOut turns a key or table into a comment that starts with a note.
func (f *File) CommentOut(key Key, note string) { f.routes[id(key)] = route{note: note} }

// Set changes or adds a value, after all moves. A map adds its members, and an empty one a bare table.
func (f *File) Set(key Key, data any) {
	table, _ := data.(map[string]any)
	if len(table) == 0 {
		f.settings = append(f.settings, Setting{Key: key, Data: data})
	}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		f.Set(key.Child(name), table[name])
	}
}

// Append adds an item to an array or an array of tables, after all moves.
func (f *File) Append(key Key, item any) { f.settings = append(f.settings, Setting{key, item, true}) }

// MakeStrict drops what TOML 1.0 lacks: a byte order mark, and line breaks and trailing commas
// in inline tables. Repeated tables are joined in any case.
func (f *File) MakeStrict() { f.strict = true }

// Apply carries out the edits, once, and returns each file's new content. It must be given every
// file that a move involves. It fails if a key would get two different values.
func Apply(files ...*File) ([][]byte, error) {
	for _, file := range files {
		file.detach()
	}
	contents := make([][]byte, len(files))
	for i, file := range files {
		sections, err := file.attach()
		if err != nil {
			return nil, err
		}
		contents[i] = file.render(sections)
	}
	return contents, nil
}

// Comments returns the comments on and above the statements at or below a key, and takes them
// out of the file, for text that is rewritten elsewhere.
func (f *File) Comments(keys []Key) [][]string {
	index := make(map[string]int, len(keys))
	for i, key := range keys {
		index[id(key)] = i
	}
	found := make([][]string, len(keys))
	for _, section := range append([]*entry{f.top}, f.sections...) {
		for _, e := range append([]*entry{section}, section.members...) {
			for n := len(e.key); n > 0; n-- {
				if at, ok := index[id(e.key[:n])]; ok {
					found[at] = slices.Concat(found[at], commentsIn(e.comments), commentsIn(e.tail))
					e.comments, e.tail = "", f.style.newline
					break
				}
			}
		}
	}
	return found
}

// commentsIn returns the comments of some text that holds no strings outside them.
func commentsIn(text string) []string {
	var comments []string
	for line := range strings.Lines(text) {
		if at := strings.IndexByte(line, '#'); at >= 0 {
			comments = append(comments, strings.TrimRight(line[at:], "\r\n"))
		}
	}
	return comments
}
