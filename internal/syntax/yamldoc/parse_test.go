package yamldoc

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"ctrdlint/merge/source"
)

func file(text string) *source.File { return &source.File{Name: "a.yaml", Data: []byte(text)} }

func utf16LE(ascii string) string {
	return "\xff\xfe" + strings.Join(strings.Split(ascii, ""), "\x00") + "\x00"
}

func TestPlaces(t *testing.T) {
	for name, test := range map[string]struct {
		text, want string
		line       int
	}{
		"block":          {"a:\n  b: \"x\" # why\n", `b: "x"`, 2},
		"CRLF":           {"a:\r\n  b: x\r\n", "b: x", 2},
		"BOM":            {"\uFEFFa: {b: x}", "b: x", 1},
		"UTF-16":         {utf16LE("a:\r\n  b: x\r\n"), "b: x", 2},
		"long line":      {"a: {c: " + strings.Repeat("é", 200) + ", b: x}", "b: x", 1},
		"line separator": {"c: \"1\u20282\"\na:\n  b: x\n", "b: x", 3},
		"JSON":           {"{\n\t\"c\": \"\\ud83d\\ude00\",\n\t\"a\": {\"b\": \"x\"}}{}", `"b": "x"`, 3},
		"merged":         {"c: &c {b: x}\nd: &d {b: z}\na:\n  <<: [*c, *d]\n", "b: x", 1},
		"own key wins":   {"c: &c {b: z}\na:\n  b: x\n  <<: *c\n", "b: x", 3},
		"later key wins": {"a:\n  b: z\n  b: x\n", "b: x", 3},
	} {
		document, err := One(file(test.text))
		node := document.Get("a", "b")
		span := node.Span()
		if err != nil || node.Text() != "x" || span.Text() != test.want || span.Line() != test.line {
			t.Errorf("%s: got %q at %s covering %q, error %v", name, node.Text(), span, span.Text(), err)
		}
	}
}

func TestTypesAreThoseOfKubernetes(t *testing.T) {
	for text, want := range map[string]Type{
		"on": Boolean, "No": Boolean, "true": Boolean, `"on"`: String, "!!str on": String, "15": Number, "0x10": Number,
		"1024 65535": String, "2024-01-01": String, "~": Null, "": Null, "[]": List, "{}": Map,
	} {
		if document, err := One(file("a: " + text)); err != nil || document.Get("a").Type() != want {
			t.Errorf("%s is %s, want %s (error %v)", text, document.Get("a").Type(), want, err)
		}
	}
}

func TestSyntaxErrorsHaveALine(t *testing.T) {
	for text, line := range map[string]int{
		"a: 1\n---\nb: 1\n c: 2\n": 4,
		"a: 1\nb: *gone\n":         2,
		"a: 1\nb: 1\nc: caf\xe9\n": 3,
		"a:\n\tb: 1\n":             2,
	} {
		_, err := One(file(text))
		if syntax, ok := errors.AsType[*SyntaxError](err); !ok || syntax.Span.Line() != line {
			t.Errorf("%q: got %v, want an error on line %d", text, err, line)
		}
	}
}

func TestLimits(t *testing.T) {
	bomb := []byte("a0: &a0 [x, x]\n")
	for i := range 80 {
		bomb = fmt.Appendf(bomb, "a%d: &a%[1]d {<<: [*a%d, *a%[2]d]}\n", i+1, i)
	}
	for name, text := range map[string]string{
		"alias bomb":    string(bomb),
		"alias cycle":   "a: &a {<<: *a}",
		"deep":          strings.Repeat("[", 300) + strings.Repeat("]", 300),
		"brackets":      strings.Repeat("[", 1_000_000),
		"open brackets": strings.Repeat("[", 20_000),
		"kept anchors":  strings.Repeat("--- &a ["+strings.Repeat("1,", 100_000)+"]\n", 2),
		"documents":     strings.Repeat("---\n", 200_000),
		"wide":          strings.Repeat("- x\n", 200_000),
		"large":         strings.Repeat("x", MaxFileSize+1),
	} {
		err := Each(file(text), func(Node) { t.Errorf("%s: visited", name) })
		if err == nil || !strings.HasPrefix(err.Error(), "a.yaml: ") || !strings.Contains(err.Error(), "limit of") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func FuzzSpansStayInTheFile(f *testing.F) {
	for _, seed := range []string{
		"a: &x {b: [1, 'é']}\nc: *x\n---\n? [k]\n: |\n  v\n", `{"a": [null, 1.5, {"b": "\n"}]}`, "a:\r b:",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var walk func(Node)
		walk = func(node Node) {
			if span := node.Span(); span.Start > span.End || span.End > len(span.File.Data) || span.Column() < 1 {
				t.Fatalf("span %d-%d", span.Start, span.End)
			}
			for _, child := range append(node.Items(), node.Members()...) {
				walk(child)
			}
		}
		if err := Each(file(text), walk); err != nil && !strings.HasPrefix(err.Error(), "a.yaml") {
			t.Fatalf("the error does not name the file: %v", err)
		}
	})
}
