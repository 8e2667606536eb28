package tomledit

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"testing"

	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge/source"
)

// leaves lists a document's values by key; arrays count as values, and empty tables as nothing.
func leaves(data []byte) (map[string]any, bool) {
	document, err := tomldoc.Parse(&source.File{Data: data}, tomldoc.V24)
	if err != nil {
		return nil, false
	}
	found := map[string]any{}
	var walk func(*tomldoc.Node, Key)
	walk = func(node *tomldoc.Node, at Key) {
		if node.Kind != tomldoc.Table {
			found[id(at)] = node.Data()
		}
		for _, member := range node.Entries {
			walk(member.Value, at.Child(member.Name))
		}
	}
	walk(document.Root, nil)
	return found, true
}

func allComments(f *File) []string {
	comments := commentsIn(f.trailer)
	for _, s := range append([]*entry{f.top}, f.sections...) {
		for _, e := range append([]*entry{s}, s.members...) {
			comments = slices.Concat(comments, commentsIn(e.gap+e.comments+e.tail+e.after), e.innerComments())
		}
	}
	slices.Sort(comments)
	return comments
}

// FuzzMove holds that no edit changes nothing, and that a move changes one key's name and loses no comment.
func FuzzMove(f *testing.F) {
	for _, each := range edits {
		f.Add(each.before, "t.a", "u.b")
		f.Add(each.after, "t", "u.t")
	}
	f.Fuzz(func(t *testing.T, text, fromText, toText string) {
		before, valid := leaves([]byte(text))
		from, to := key(fromText), key(toText)
		file, err := Open(&source.File{Data: []byte(text)})
		if err == nil && !valid {
			_, _ = Apply(file) // What only some parsers take must not panic either.
		}
		if !valid || err != nil || from == nil || to == nil || len(to) > 9 || strings.ContainsAny(fromText+toText, "0123456789") ||
			strings.ToValidUTF8(toText, "") != toText {
			return
		}
		comments := allComments(file)
		if same, err := Apply(file); err != nil || !bytes.Equal(same[0], []byte(text)) {
			t.Fatalf("with no edit: %q, %v", same, err)
		}
		file = open(t, text)
		file.Move(from, file, to)
		contents, err := Apply(file)
		if err != nil {
			return
		}
		want := map[string]any{}
		for name, data := range before {
			if at := namesOf(name); at.HasPrefix(from) {
				name = id(to.Child(at[len(from):]...))
			}
			want[name] = data
		}
		if after, valid := leaves(contents[0]); !valid || !maps.EqualFunc(want, after, tomldoc.Equal) {
			t.Fatalf("got %q, want %v", contents[0], want)
		}
		if moved, err := Open(&source.File{Data: contents[0]}); err == nil && !slices.Equal(comments, allComments(moved)) {
			t.Fatalf("got %q, want the comments %q", contents[0], comments)
		}
	})
}
