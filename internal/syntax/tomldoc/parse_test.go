package tomldoc_test

import (
	"errors"
	"strings"
	"testing"

	tomlv1 "github.com/pelletier/go-toml"
	tomlv2 "github.com/pelletier/go-toml/v2"

	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge/source"
)

func parse(text string, dialect tomldoc.Dialect) (*tomldoc.Document, error) {
	return tomldoc.Parse(&source.File{Name: "f", Data: []byte(text)}, dialect)
}

func TestRefusalsNameTheCause(t *testing.T) {
	for _, c := range []struct{ text, want, marked string }{
		{"\xef\xbb\xbfa = 1\n", "f:1: the file starts with a byte order mark", "\xef\xbb\xbf"},
		{"\xff\xfea\x00=\x001\x00", "f:1: the file is UTF-16", ""},
		{"a = 1\nb = “x”\n", "f:2: “ is a smart quote", "“"},
		{"a =\u00a01\n", "f:1: U+00A0 is a non-breaking", "\u00a0"},
		{"a = 1\rb = 2\n", "f:1: a carriage return", "\r"},
		{"# caf\xe9\n", "f:1: this byte is not UTF-8", "\xe9"},
		{"[a]\nb = 1\n[ 'a' ]\n", "f:3: this table is already defined on line 1", "[ 'a' ]"},
		{"a = 1\na = 2\n", "f:2: this key is already defined on line 1", "a = 2"},
		{"password = hunter2 # x\n", "f:1: this value is not a number or a boolean, so it needs quotes", "hunter2"},
		{"a = True\n", "f:1: true and false must be in lower case", "True"},
		{"a = { b = 1, }\n", "f:1: a trailing comma in an inline table is TOML 1.1", ","},
		{"a = 1\n{% if x %}\n", "f:2: template, not checked", "{%"},
	} {
		_, err := parse(c.text, tomldoc.V2)
		refused, ok := errors.AsType[*tomldoc.SyntaxError](err)
		if !ok || !strings.HasPrefix(err.Error(), c.want) || refused.Span.Text() != c.marked {
			t.Errorf("%q: got %v, want %s at %q", c.text, err, c.want, c.marked)
		}
	}
}

func TestSpans(t *testing.T) {
	const text = "[ a.\"b]\" ] # ]\nlist = [ # [\n  [1], { c = 'x' }, # ]\n]\n[[d]]\n[[d]]\ne.f = 2\n"
	for _, dialect := range []tomldoc.Dialect{tomldoc.V2, tomldoc.V24} {
		document, err := parse(text, dialect)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, statement := range document.Statements {
			got = append(got, statement.Key.String()+" <- "+statement.Span.Text())
		}
		want := "a.\"b]\" <- [ a.\"b]\" ]|a.\"b]\".list <- list = [ # [\n  [1], { c = 'x' }, # ]\n]|d.0 <- [[d]]|d.1 <- [[d]]|d.1.e.f <- e.f = 2"
		if strings.Join(got, "|") != want {
			t.Errorf("got %q", got)
		}
		if item := document.Root.Get("a", "b]", "list").Items[1]; item.Span.Text() != "{ c = 'x' }" {
			t.Errorf("the inline table is at %q", item.Span.Text())
		}
	}
}

func TestOnlyV1ReadsItSoLinesAreApproximate(t *testing.T) {
	document, err := parse("# caf\xe9\n[a]\nb = 1\n", tomldoc.V1)
	if err != nil {
		t.Fatal(err)
	}
	entry := document.Root.Get("a").Entry("b")
	if !document.Approximate || document.Forgiven == nil || entry.Span.Line() != 3 || entry.Header.Line() != 2 || entry.Value.Scalar != int64(1) {
		t.Errorf("got %+v with %+v", document, entry)
	}
}

func TestLimitsComeBeforeAnyParser(t *testing.T) {
	for name, text := range map[string]string{
		"brackets":         "a = " + strings.Repeat("[", 1_000_000),
		"braces":           "a = " + strings.Repeat("{b=", 300_000),
		"header parts":     "[" + strings.Repeat("a.", 400_000) + "a]",
		"closed in quotes": "a = " + strings.Repeat(`["]",`, 200_000),
		"dots and braces":  "a = " + strings.Repeat("{b.b.b.b=", 60) + "1" + strings.Repeat("}", 60),
	} {
		for _, dialect := range []tomldoc.Dialect{tomldoc.V1, tomldoc.V2} {
			_, err := parse(text, dialect)
			if _, ok := errors.AsType[*tomldoc.LimitError](err); !ok {
				t.Errorf("%s: got %.100v", name, err)
			}
		}
	}
}

// FuzzParse holds verdicts to the parsers that containerd uses, and every span to the file.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"version = 2\n[plugins.\"a.b\".c]\nd = [1, 'x', { e = 1.5 }] # f\n[[g]]\nh.i = true\n",
		"\xef\xbb\xbfa = \"\"\"\nb\\\n\"\"\"\r\n[a.b]\n", "a = {\n b = 07:32, }\n", "[a] b = 2\n[\"a\"]\n", "a = {{ b }}\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, dialect := range []tomldoc.Dialect{tomldoc.V1, tomldoc.V2, tomldoc.V24} {
			document, err := parse(text, dialect)
			if _, ok := errors.AsType[*tomldoc.LimitError](err); ok {
				return
			}
			if refused, ok := errors.AsType[*tomldoc.SyntaxError](err); ok {
				checkSpan(t, refused.Span)
			} else {
				checkNode(t, document.Root)
			}
			if accepts(dialect, text) != (err == nil) && (dialect != tomldoc.V2 || err == nil) {
				t.Errorf("dialect %d: the parser disagrees with %v", dialect, err)
			}
		}
	})
}

func accepts(dialect tomldoc.Dialect, text string) bool {
	defer func() { _ = recover() }() // go-toml v1 panics on some input, which is a refusal.
	if dialect == tomldoc.V1 {
		_, err := tomlv1.Load(text)
		return err == nil
	}
	var values map[string]any
	return tomlv2.Unmarshal([]byte(text), &values) == nil
}

func checkSpan(t *testing.T, span source.Span) {
	t.Helper()
	if span.Start < 0 || span.End < span.Start || span.End > len(span.File.Data) || span.Column() < 1 {
		t.Fatalf("the span %d-%d is outside the file", span.Start, span.End)
	}
}

func checkNode(t *testing.T, node *tomldoc.Node) {
	t.Helper()
	checkSpan(t, node.Span)
	if _, isDate := node.Scalar.(tomldoc.DateTime); node.Kind == tomldoc.Scalar && !isDate {
		again, err := parse("k = "+tomldoc.Format(node.Scalar), tomldoc.V2)
		if text, _ := node.Scalar.(string); text == strings.ToValidUTF8(text, "") && (err != nil || !tomldoc.Equal(again.Root.Get("k").Data(), node.Scalar)) {
			t.Errorf("%s does not read back: %v", tomldoc.Format(node.Scalar), err)
		}
	}
	for _, item := range node.Items {
		checkNode(t, item)
	}
	for _, entry := range node.Entries {
		checkSpan(t, entry.Span)
		checkNode(t, entry.Value)
	}
}
