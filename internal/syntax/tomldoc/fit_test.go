package tomldoc_test

import (
	"strings"
	"testing"

	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// withUnknowns returns a text that has an unknown piece for each question mark.
func withUnknowns(written string) text.Text {
	file := &source.File{Name: "f", Data: []byte(written)}
	var all text.Text
	start := 0
	for at, char := range file.Data {
		if char == '?' {
			all = append(all, text.Of(source.Span{File: file, Start: start, End: at})...)
			all = append(all, text.Placeholder("x", source.Span{File: file, Start: at, End: at + 1})...)
			start = at + 1
		}
	}
	return append(all, text.Of(source.Span{File: file, Start: start, End: len(written)})...)
}

func TestFit(t *testing.T) {
	for _, c := range []struct {
		written, want string
		splices       int
	}{
		{"a = \"?\" # ?\n? = 1\n[t.?]", `{ ? = 1, a = "?", t = { ? = {} } }`, 0},
		{"a = ?\r\nb = ?s # c\r\nc = ? ?\nd = ?\"x\"?", `{ a = "?", b = "?s", c = "? ?", d = "?" }`, 0},
		{`a = ["x"?]`, `{ a = ["x", "?"] }`, 0},
		{"a = [\n ?\n 'x', # c\n ?\n ?,\n]\nb = [?]", `{ a = ["?", "x", "?", "?"], b = ["?"] }`, 0},
		{"a = { b = ?, ? }\nc = {?}", `{ a = { ? = "?", b = "?" }, c = { ?2 = "?" } }`, 0},
		{"?\na = 1\n  ??\r\n", `{ a = 1 }`, 3},
		{"? a = 1\n?[t]?\nb = true?\nc = 'x' ?\nd = 1 ?", `{ a = 1, t = { b = true, c = "x", d = 1 } }`, 6},
		{"a ?\n", `{}`, 1},
		{"[r.?]\n? = 1\n? = 2\n[r.?]", `{ r = { ? = { ? = 1, ?2 = 2 }, ?2 = {} } }`, 0},
		{"a = '''\n?\n'''", `{ a = "?\n" }`, 0},
	} {
		fitted := tomldoc.Fit(withUnknowns(c.written))
		file := fitted.File("f")
		for _, dialect := range []tomldoc.Dialect{tomldoc.V1, tomldoc.V2} {
			document, err := tomldoc.Parse(file, dialect)
			if err != nil {
				t.Errorf("%q became %q: %v", c.written, file.Data, err)
				continue
			}
			got := strings.ReplaceAll(tomldoc.Format(document.Root.Data()), "__unknown_x__", "?")
			if splices := len(tomldoc.Splices(file)); got != c.want || splices != c.splices {
				t.Errorf("%q: got %s with %d splices, want %s with %d", c.written, got, splices, c.want, c.splices)
			}
		}
		if again := tomldoc.Fit(fitted).String(); again != fitted.String() {
			t.Errorf("%q: a second Fit makes %q of %q", c.written, again, fitted)
		}
	}
}

func TestFitKeepsKnownMistakes(t *testing.T) {
	for _, written := range []string{"a = falseb = ?", "a = /var/?", "a = ?\nb = word", "?\n[t]\n[t]", "a = ['x' 'y', ?]", "a = ?\na = ?"} {
		if _, err := tomldoc.Parse(tomldoc.Fit(withUnknowns(written)).File("f"), tomldoc.V2); err == nil {
			t.Errorf("%q parses", written)
		}
	}
}

func FuzzFit(f *testing.F) {
	f.Add("a = [?, {b = ? ?}]\n? c = 'x'?\n[[t.?]]")
	f.Fuzz(func(t *testing.T, written string) {
		content := withUnknowns(written)
		fitted := tomldoc.Fit(content)
		if fitted.IsKnown() != content.IsKnown() {
			t.Errorf("%q became %q", written, fitted)
		}
		for line := range tomldoc.Lines(fitted.File("f")) {
			if line.Code.End != line.Comment.Start || line.Code.Start > line.Code.End {
				t.Errorf("%q has the line %v", written, line)
			}
		}
	})
}
