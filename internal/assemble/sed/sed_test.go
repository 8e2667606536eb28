package sed

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

func stored(name, data string) text.Text {
	return text.OfFile(&source.File{Name: name, Data: []byte(data)})
}

func replayText(script, input text.Text, extended, quiet bool) (text.Text, []plan.Edit, error) {
	budget := Budget(1 << 20)
	parsed, err := Parse(&plan.Repo{}, script, extended, &budget)
	if err != nil {
		return nil, nil, err
	}
	read := func(name text.Text) (text.Text, error) { return stored(name.String(), "read\n"), nil }
	return parsed.Run(input, Options{Quiet: quiet, Read: read, Budget: &budget})
}

func replay(script, input string, extended, quiet bool) (text.Text, []plan.Edit, error) {
	return replayText(stored("script", script), stored("input", input), extended, quiet)
}

const sample = "[a]\n  x = 1\n[b]\n  x = 2\n"

var scripts = map[string]string{
	`s|x = .*|y = "&"|`:             "[a]\n  y = \"x = 1\"\n[b]\n  y = \"x = 2\"\n",
	`/\[b/,$ s/^\(\s*x\).*/\1=3/`:   "[a]\n  x = 1\n[b]\n  x=3\n",
	`s/\x22*\k*1/\x27\x22/`:         "[a]\n  x = '\"\n[b]\n  x = 2\n",
	`2p;3q`:                         "[a]\n  x = 1\n  x = 1\n[b]\n",
	`$!N;P;D`:                       sample,
	`2,+1d`:                         "[a]\n  x = 2\n",
	`/X/Is/ /_/2g`:                  "[a]\n _x_=_1\n[b]\n _x_=_2\n",
	`s/1/y/;tz;s/x/n/;:z`:           "[a]\n  x = y\n[b]\n  n = 2\n",
	`3,1s/[[:alpha:]]\{1,\}/\t/p`:   "[a]\n  x = 1\n[\t]\n[\t]\n  x = 2\n",
	`\,a\|b,s/\b[ab]/\&/`:           "[&]\n  x = 1\n[&]\n  x = 2\n",
	`0,/x/s//y/`:                    "[a]\n  y = 1\n[b]\n  x = 2\n",
	`/\[a\]/{n;d}`:                  "[a]\n[b]\n  x = 2\n",
	`/\[a/a\  y = 1\n  z = 2`:       "[a]\n  y = 1\n  z = 2\n  x = 1\n[b]\n  x = 2\n",
	"1i top\n2,3c\\\nmiddle":        "top\n[a]\nmiddle\n  x = 2\n",
	"/b/r other\n/x/!d":             "  x = 1\nread\n  x = 2\n",
	`:a;N;$!ba;s/\n[[:space:]]*//g`: "[a]x = 1[b]x = 2\n",
}

func TestScripts(t *testing.T) {
	for script, want := range scripts {
		got, _, err := replay(script, sample, false, false)
		if err != nil || got.String() != want {
			t.Errorf("%s gives %q, %v; want %q", script, got, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, script := range []string{
		`s/\(x\)\1//`, `s/x/\U&/`, "y/x/y/", "w out", "e ls", "s/x/y/e", "s/x/y", "{", `s/x/\1/`,
		"}", "1,", "0p", "+1p", "1,+p", "1,2q", "b x", ":", "1}", "p x", "a", `s/\d//`, `s/x/\x41/`, `s/[//`, `s/\(//`, `s/\)//`,
		`s/x\{a\}//`, `s/\{1\}//`, "s/[:a:]//", "s/[[.a.]]//", "s//x/", "#n", `s\a\b\`, "s/x/y/gg", `s/\k//I`,
	} {
		if got, _, err := replay(script, sample, false, false); err == nil {
			t.Errorf("%s gives %q, want an error", script, got)
		}
	}
	for _, script := range []string{":a;ba", ":a;s/.*/&&/;ta", ":a;p;ba", ":a;s/x/xx/g;ta", ":a\na x\nba"} {
		if _, _, err := replay(script, sample, false, false); !errors.Is(err, ErrBudget) {
			t.Errorf("%s ends with %v, want the budget used up", script, err)
		}
	}
}

func TestOrigins(t *testing.T) {
	got, _, _ := replay("s/q/r/\ns/2/two/", sample, false, false)
	file := got.File("out")
	for word, want := range map[string]string{"two": "script:2", "[b]": "input:3"} {
		at := strings.Index(got.String(), word)
		if place := (source.Span{File: file, Start: at, End: at + 3}).String(); place != want {
			t.Errorf("%s comes from %s, want %s", word, place, want)
		}
	}
}

func TestEdits(t *testing.T) {
	_, edits, _ := replay(`/\[c/s/x/y/;/\[b/,$s/x/z/;/1/d`, sample, false, false)
	var got []string
	for _, edit := range edits {
		got = append(got, fmt.Sprint(edit.Pattern, edit.Writes.String(), edit.Matches))
	}
	want := `\[cy[] | \[b[{3 [b] [b] 0 2}] | xz[{4   x = 2   z = 2 2 3}] | 1[{2   x = 1  6 7}]`
	if strings.Join(got, " | ") != want {
		t.Errorf("got  %s\nwant %s", strings.Join(got, " | "), want)
	}
}

func TestUnknowns(t *testing.T) {
	unknown := text.Placeholder("V", source.Span{})
	got, _, err := replayText(text.Concat(stored("s", "s_1_"), unknown, stored("s", "_")), stored("i", "1\n"), false, false)
	if err != nil || got.IsKnown() || got.String() != unknown.String()+"\n" {
		t.Errorf("an unknown replacement gives %q, %v", got, err)
	}
	if _, _, err := replayText(text.Concat(stored("s", "/"), unknown, stored("s", "/d")), nil, false, false); err == nil {
		t.Error("an unknown pattern was accepted")
	}
	if _, _, err := replayText(stored("s", "s/known//"), unknown, false, false); err == nil {
		t.Error("a pattern matched inside a placeholder")
	}
}

func FuzzScript(f *testing.F) {
	for script := range scripts {
		f.Add(script, false)
	}
	f.Fuzz(func(t *testing.T, script string, extended bool) {
		got, _, _ := replay(script, sample, extended, false)
		for _, piece := range got {
			if piece.Kind == text.Literal && piece.Span.Text() != piece.Data {
				t.Errorf("%q claims to stand at %q", piece.Data, piece.Span.Text())
			}
		}
	})
}

func TestALastLineWithoutItsEnd(t *testing.T) {
	for script, want := range map[string]string{"": "a\nb", "p": "a\na\nb\nb", "s/b/c/": "a\nc", "$a x": "a\nb\nx\n", "1d": "b"} {
		if got, _, err := replay(script, "a\nb", false, false); err != nil || got.String() != want {
			t.Errorf("%s gives %q, %v; want %q", script, got, err, want)
		}
	}
}

func TestUnchangedLinesStayOnePiece(t *testing.T) {
	if got, _, _ := replay("s/2/3/", sample, false, false); len(got) != 4 || got[0].Data != "[a]\n  x = 1\n[b]\n" {
		t.Errorf("got %d pieces, of which the first is %q", len(got), got[0].Data)
	}
}

func TestWhatAScriptTakesIn(t *testing.T) {
	budget := Budget(1 << 20)
	script, _ := Parse(&plan.Repo{}, stored("s", "s/<KEY>/a/;s/KEY = x/b/;s/other/c/;r f"), false, &budget)
	replacements := script.Replacements(func(word string) bool { return strings.HasPrefix(word, "KEY") })
	if got := fmt.Sprint(replacements, script.Reads()); got != "[a] [f]" {
		t.Errorf("got %s", got)
	}
}
