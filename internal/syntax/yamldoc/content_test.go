package yamldoc

import (
	"strings"
	"testing"

	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// scalars each hold the word "needle" once in the value of a, on the line given.
var scalars = map[string]struct {
	text, spelled string
	line          int
}{
	"plain":          {"a: one needle # why\n", "one needle", 1},
	"plain, folded":  {"a: one\n\n  two\n  needle\nb: 1\n", "one\n\n  two\n  needle", 4},
	"single quotes":  {"a: 'it''s\n  a needle'\n", "'it''s\n  a needle'", 2},
	"escapes":        {`a: "\n n\x41\u00e9\U0001F600\"\\ needle\n"`, `"\n n\x41\u00e9\U0001F600\"\\ needle\n"`, 1},
	"joined lines":   {"a: \"x\\n\\\n  \\ y\n\n  \\tneedle\"\n", "\"x\\n\\\n  \\ y\n\n  \\tneedle\"", 4},
	"literal":        {"a: | # why\n\n  x  \n\n    needle\n\nb: 1\n", "| # why\n\n  x  \n\n    needle", 5},
	"kept lines":     {"a: |+\n  needle\n\n\nb: 1\n", "|+\n  needle", 2},
	"stripped":       {"a: |-\n  needle", "|-\n  needle", 2},
	"indentation":    {"a: |1\n   x\n needle\n", "|1\n   x\n needle", 3},
	"folded":         {"a: >\n  x\n  y\n\n  z\n   needle\n", ">\n  x\n  y\n\n  z\n   needle", 6},
	"anchor and tag": {"a: &x !!str # why\n  |\n  needle\n", "|\n  needle", 3},
	"alias":          {"b: &x \"needle\"\na: *x\n", `"needle"`, 1},
	"flow":           {"{b: é, a: needle}", "needle", 1},
	"JSON":           {"{\n" + `"a": "\ud83d\ude00\/\nneedle"}`, `"\ud83d\ude00\/\nneedle"`, 2},
	"BOM":            {"\uFEFFa: needle\n", "needle", 1},
}

func TestContentLeadsToTheSpelling(t *testing.T) {
	for name, test := range scalars {
		for _, ending := range []string{"\n", "\r\n"} {
			stored := file(strings.ReplaceAll(test.text, "\n", ending))
			document, err := One(stored)
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			node := document.Get("a")
			content := node.Content()
			start := strings.Index(node.Text(), "needle")
			origin := content.Slice(start, start+len("needle")).Origin()
			isInPlace := origin.File == stored && origin.Text() == "needle" && origin.Line() == test.line
			if content.String() != node.Text() || !isInPlace {
				t.Errorf("%s, %q: got %q, with the word at %q, %s", name, ending, content, origin.Text(), origin)
			}
			if got := node.ValueSpan().Text(); got != strings.ReplaceAll(test.spelled, "\n", ending) {
				t.Errorf("%s, %q: the value's span covers %q", name, ending, got)
			}
		}
	}
}

func TestBinaryIsDecoded(t *testing.T) {
	document, _ := One(file("a: !!binary |\n  aGVs\n  bG8=\n"))
	if content := document.Get("a").Content(); content.String() != "hello" || content.Origin().Line() != 2 {
		t.Errorf("got %q from line %d", content, content.Origin().Line())
	}
}

func TestMembersInOrder(t *testing.T) {
	document, _ := One(file("z: 1\nb: 2\nz: 3\n<<: {m: 4, b: 5}\n"))
	var members []string
	for _, member := range document.MembersInOrder() {
		members = append(members, member.Name()+member.Text())
	}
	if got := strings.Join(members, ""); got != "m4b2z3" {
		t.Errorf("got %s", got)
	}
}

func TestATabIsNamed(t *testing.T) {
	_, err := One(file("a:\n\tb: 1\n"))
	if err == nil || !strings.Contains(err.Error(), "a.yaml:2: the line is indented with a tab") {
		t.Errorf("got %v", err)
	}
}

// withUnknowns returns a file in which each ? is a placeholder.
func withUnknowns(spelled string) *source.File {
	stored := file(spelled)
	var made text.Text
	for i := range len(spelled) {
		span := source.Span{File: stored, Start: i, End: i + 1}
		if spelled[i] == '?' {
			made = append(made, text.Placeholder("x", span)...)
		} else {
			made = append(made, text.Of(span)...)
		}
	}
	return made.File("rendered")
}

func TestRenderedCopesWithUnknownLines(t *testing.T) {
	for spelled, want := range map[string]string{
		"b: 1\n?\na: x\n":                     "x",
		"b:\n  - 1\n  ?\na: x\n":              "x",
		"a: |\n  x\n?\n  y\nb: 1\n":           "x\n?\ny\n",
		"a: |\n?\nb: 1\n":                     "?\n",
		"a: |\n?\n    y\nb: 1\n":              "?\ny\n",
		"a: |\n    x\n  ?\nb: 1\n":            "x\n",
		"b: [\n---\na: x\n---\nc: d: e\n":     "x",
		"?\nb: 1\n---\na: |\n  x ?\n  ?\n?\n": "x ?\n?\n",
	} {
		documents, _ := Rendered(withUnknowns(spelled))
		if len(documents) == 0 {
			t.Fatalf("%q has no document", spelled)
		}
		content := documents[len(documents)-1].Get("a").Content()
		got := strings.ReplaceAll(content.String(), "__unknown_x__", "?")
		if got != want || content.IsKnown() == strings.Contains(want, "?") {
			t.Errorf("%q gives %q, want %q", spelled, got, want)
		}
	}
}

func FuzzContentIsTheValue(f *testing.F) {
	for _, test := range scalars {
		f.Add(test.text)
	}
	f.Fuzz(func(t *testing.T, spelled string) {
		documents, _ := Rendered(withUnknowns(spelled))
		for _, document := range documents {
			for _, node := range append(document.Members(), document) {
				if node.Tag() == "" && node.Content().String() != node.Text() {
					t.Fatalf("got %q, want %q", node.Content(), node.Text())
				}
				if span := node.ValueSpan(); span.Start > span.End || span.End > len(span.File.Data) {
					t.Fatalf("span %d-%d", span.Start, span.End)
				}
			}
		}
	})
}
