package show

import "testing"

func check(t *testing.T, function func(string) string, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		if got := function(text); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestTerminal(t *testing.T) {
	check(t, Terminal, map[string]string{
		"café 日本 'a' \\":       "café 日本 'a' \\",
		"\x1b[2Ja\r\nb\x7f":    `\x1b[2Ja\r\nb\x7f`,
		"a\u202eb\u00a0\u009b": `a\u202eb\u00a0\u009b`,
		"\xff\ufeff":           `\xff\ufeff`,
	})
}

func TestCut(t *testing.T) {
	check(t, func(text string) string { return Cut(text, 5) }, map[string]string{"ééééé": "ééééé", "éééééé": "éé..."})
}

func TestPad(t *testing.T) {
	check(t, func(text string) string { return Pad(text, 4) }, map[string]string{"日a": "日a ", "e\u0301": "e\u0301   ", "abcde": "abcde"})
}

func TestCode(t *testing.T) {
	check(t, Code, map[string]string{
		"@team <b>": "`@team <b>`",
		"a`b\n":     "`` a`b\\n ``",
		`a\|@b`:     "<code>a&#92;&#124;<!---->&#64;b</code>",
	})
}

func TestProse(t *testing.T) {
	check(t, Prose, map[string]string{
		"the plugin's table (on 1.7.27) is lost; run `ctrdlint fix`.": "the plugin's table (on 1.7.27) is lost; run `ctrdlint fix`.",
		`ask @team about #1, "a b" or www.example.com`:                "ask `@team` about `#1`, `\"a b\"` or `www.example.com`",
		"<img src=x> [a](b) `open":                                    "`<img` `src=x>` `[a](b)` `` `open ``",
		"- item":                                                      "`-` item",
	})
}

func TestFence(t *testing.T) {
	if got, want := Fence("diff", []string{"```", "a\nb"}), "````diff\n```\na\\nb\n````\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestUnknowns(t *testing.T) {
	for input, want := range map[string]string{
		`root = "__unknown_data_dir__/a"`:          `root = "<unknown: data_dir>/a"`,
		`[runtimes.__unknown_name__.options]`:      `[runtimes."<unknown: name>".options]`,
		`[runtimes.kata-__unknown_name__-cc]`:      `[runtimes."kata-<unknown: name>-cc"]`,
		`[mirrors."a.__unknown_domain__.b"]`:       `[mirrors."a.<unknown: domain>.b"]`,
		`  __unknown_key__ = 1`:                    `  "<unknown: key>" = 1`,
		`__unknown_a____unknown___ __unknown_b...`: `<unknown: a><unknown> <unknown: b>...`,
	} {
		if got := Unknowns(input); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
