package tomledit

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge/source"
)

func key(text string) Key {
	parsed, _ := tomldoc.ParseKey(text)
	return parsed
}

func open(t *testing.T, text string) *File {
	t.Helper()
	file, err := Open(&source.File{Name: "f.toml", Data: []byte(text)})
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func move(from, to string) func(*File) { return func(f *File) { f.Move(key(from), f, key(to)) } }

func set(at string, data any) func(*File) { return func(f *File) { f.Set(key(at), data) } }

func remove(at string) func(*File) { return func(f *File) { f.Remove(key(at)) } }

var edits = []struct {
	name, before string
	edit         func(*File)
	after        string
}{
	{"set keeps quotes and comment", "a  =  'x' # why\n", set("a", "y"), "a  =  'y' # why\n"},
	{"set an item", "a = [\n \"x\", # one\n \"y\",\n]\n", set("a.1", "z"), "a = [\n \"x\", # one\n \"z\",\n]\n"},
	{"add to a section", "[t]\n\ta = 1\n#\tb = 2\n\n[u]\n", set("t.c", true), "[t]\n\ta = 1\n\tc = true\n#\tb = 2\n\n[u]\n"},
	{"add beside a dotted key", "[t]\nu.a = 1\n", set("t.u.b", int64(2)), "[t]\nu.a = 1\nu.b = 2\n"},
	{"add to an inline table", "t = {a = 1}\n", set("t.u.b", int64(2)), "t = {a = 1, u.b = 2}\n"},
	{"add a parent", "# top\n\n[t.u]\n  a = 1\n", set("t.b", "x"), "# top\n\n[t]\n  b = \"x\"\n\n[t.u]\n  a = 1\n"},
	{"add below relative", "[t.'a.b']\nx = 'y'\n[z]\n", set(`t."c.d".x`, "y"), "[t.'a.b']\nx = 'y'\n[t.'c.d']\nx = 'y'\n[z]\n"},
	{"add a bare table", "a = 1", set("host", map[string]any{}), "a = 1\n\n[host]"},
	{"version goes first", "# licence\n\n# on a\na = 1\n", set("version", int64(2)), "# licence\n\nversion = 2\n# on a\na = 1\n"},
	{"version above a header", "# licence\n\n[t]\n", set("version", int64(2)), "# licence\n\nversion = 2\n\n[t]\n"},
	{"remove keeps comments", "[t]\n# why\na = [ # list\n1] # so\nb = 2\n", remove("t.a"), "[t]\n# why\n# list\n# so\nb = 2\n"},
	{"remove empties parents", "a = 1\n\n[t]\n\n[t.u]\nb = 2\n", remove("t.u.b"), "a = 1\n"},
	{"remove from an inline table", "t = { a = 1, b = 2 }\n", remove("t.a"), "t = { b = 2 }\n"},
	{"rename in place", "[t]\n  \"a\" = 1 # c\n  b = 2\n", move("t.a", "t.z"), "[t]\n  z = 1 # c\n  b = 2\n"},
	{"rename a table", "[ t . 'x' ] # c\na = 1\n[t.x.y]\n", move("t", `"p.q"`), "[ 'p.q'.'x' ] # c\na = 1\n['p.q'.x.y]\n"},
	{"rename an array of tables", "[[t.l]]\na = 1\n[t.l.s]\nb = 1\n[[t.l]]\n", move("t", "u"), "[[u.l]]\na = 1\n[u.l.s]\nb = 1\n[[u.l]]\n"},
	{"rename in an item", "l = [{a = 1}, {a = 2}]\n", move("l.1.a", "l.1.b"), "l = [{a = 1}, {b = 2}]\n"},
	{"move with comments", "[t]\n  # why\n  a = 1 # so\n  b = 2\n\n[u]\n    c = 3\n", move("t.a", "u.a"), "[t]\n  b = 2\n\n[u]\n    c = 3\n    # why\n    a = 1 # so\n"},
	{"the header follows its only pair", "# why\n[t]\n  a = 1\n", move("t.a", "u.v.a"), "# why\n[u.v]\n  a = 1\n"},
	{"move to the top", "[t]\n  a = 1\n  version = 2\n", move("t.version", "version"), "version = 2\n\n[t]\n  a = 1\n"},
	{"move out of an inline table", "t = { a = 1, b = 2 }\n", move("t.a", "u.a"), "t = { b = 2 }\n\n[u]\n  a = 1\n"},
	{"an inline table follows its pairs", "[t]\n  # why\n  u = { a = 1 }\n", move("t.u.a", "v.u.a"), "[v]\n  # why\n  u = { a = 1 }\n"},
	{"an inline table hands its comments on", "[t]\n  # why\n  u = { a = 1 }\n", move("t.u.a", "v.a"), "[v]\n  # why\n  a = 1\n"},
	{"join a header with an inline table", "t = { a = 1 }\n[t.u]\nb = 2\n", func(*File) {}, "t = { a = 1, u.b = 2 }\n"},
	{"join repeated tables", "[t]\n  a = 1\n\n# again\n[t]\n  a = 1\n  b = 2\n", func(*File) {}, "[t]\n  # again\n  a = 1\n  b = 2\n"},
	{"comment out", "[t]\n  a = [\n  1]\n", func(f *File) { f.CommentOut(key("t.a"), "gone") }, "# [t]\n  # gone: a = [\n  #   1]\n"},
	{"append to an array", "l = ['a']\n", func(f *File) { f.Append(key("l"), "b") }, "l = ['a', \"b\"]\n"},
	{"append a table", "[[l]]\na = 1\n", func(f *File) { f.Append(key("l"), map[string]any{"a": int64(2)}) }, "[[l]]\na = 1\n\n[[l]]\na = 2\n"},
	{"make strict", "t = { # why\n a = 1,\n}\n", (*File).MakeStrict, "# why\nt = { a = 1 }\n"},
}

func TestEdits(t *testing.T) {
	forms := map[string]func(string) string{
		"LF":   func(text string) string { return text },
		"CRLF": func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"BOM":  func(text string) string { return byteOrderMark + text },
	}
	for _, each := range edits {
		for name, form := range forms {
			if name == "BOM" && each.name == "make strict" || name == "CRLF" && !strings.Contains(each.before, "\n") {
				continue
			}
			file := open(t, form(each.before))
			each.edit(file)
			contents, err := Apply(file)
			if err != nil {
				t.Fatalf("%s: %v", each.name, err)
			}
			if diff := cmp.Diff(form(each.after), string(contents[0])); diff != "" {
				t.Errorf("%s, %s (-want +got):\n%s", each.name, name, diff)
			}
		}
	}
}

func TestMoveBetweenFiles(t *testing.T) {
	from := open(t, "version = 2\r\n\r\n# the table\r\n[p.t]\r\n\t# the key\r\n\ta = 1\r\n\r\n[p.u]\r\n\tb = 2 # so\r\n\tc = 3\r\n")
	into := open(t, "[p.u]\n  d = 4\n")
	from.Move(key("p"), into, key("p"))
	from.Move(key("p.u.c"), from, key("p.u.c"))
	contents, err := Apply(from, into)
	if err != nil {
		t.Fatal(err)
	}
	want := []string{"version = 2\r\n\r\n[p.u]\r\n\tc = 3\r\n", "[p.u]\n  d = 4\n  b = 2 # so\n\n# the table\n[p.t]\n  # the key\n  a = 1\n"}
	if diff := cmp.Diff(want, []string{string(contents[0]), string(contents[1])}); diff != "" {
		t.Error(diff)
	}
}

func TestRefusals(t *testing.T) {
	for _, text := range []string{"a = 1\nb = 2\n", "a = 1\n[b]\nc = 1\n", "a = 1\n[[b]]\n", "a.c = 1\nb = 2\n"} {
		file := open(t, text)
		file.Move(key("a"), file, key("b"))
		if _, err := Apply(file); err == nil || !strings.Contains(err.Error(), "two values for b") {
			t.Errorf("%q: got %v, want a clash", text, err)
		}
	}
	for _, text := range []string{"[t] a = 1\n", "a = \n", "t = { a = 1, a = 2 }\n", "t = { a = 1 }\n[t]\n"} {
		if _, err := Open(&source.File{Name: "f.toml", Data: []byte(text)}); err == nil {
			t.Errorf("%q was opened", text)
		}
	}
}
