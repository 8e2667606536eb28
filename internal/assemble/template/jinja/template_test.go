package jinja

import (
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/assemble/template"
	"ctrdlint/internal/syntax/yamldoc"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

const defaults = `{flag: no, name: runc, empty: [], options: {b: 1, a: yes}, mode: 0644, y: y, host: !vault x}`

// replay renders a template to /config.toml, with the defaults above.
func replay(tb testing.TB, written string) (*plan.Machine, error) {
	tb.Helper()
	file := &source.File{Name: "config.toml.j2", Data: []byte(written)}
	parsed, err := Parse(file)
	if err != nil {
		return nil, err
	}
	document, err := yamldoc.One(&source.File{Name: "defaults.yml", Data: []byte(defaults)})
	if err != nil {
		tb.Fatal(err)
	}
	run := func(node *plan.Machine) {
		e, scope := New(node), &template.Scope{}
		for name, v := range FromYAML(document).All() {
			scope.Set(name.Text.String(), e.Default(name.Text.String(), v))
		}
		node.Write("/config.toml", parsed.Render(e, scope), file.Line(1))
	}
	return plan.Replay(&plan.Repo{}, plan.Plan{Run: run}, plan.Inputs{}), nil
}

func output(node *plan.Machine) text.Text {
	file, _ := node.File("/config.toml")
	return file.Text
}

func TestRender(t *testing.T) {
	for written, want := range map[string]string{
		"{{ flag }} {{ options }} {{ mode }} {{ y }} {{ None }}\n":                          "False {'b': 1, 'a': True} 420 y \n",
		"a {% if true %}\nb{% endif %}\nc\r\n":                                              "a bc\n",
		"#jinja2: lstrip_blocks: True\n  {% if 1 %}\nx\n  {% endif %}\n":                    "x\n",
		"{{ '1.7'.split('.')[0] == 1 }} {{ 'A' in 'a' | upper }}":                           "False True",
		"{{ '1.10' is version('1.9', '>') }} {{ -7 // 2 }} {{ 1e16 }}":                      "True -4 1e+16",
		"{{ 'baac' | regex_replace('a*', '-') }}":                                           "-b--c-",
		"{{ options | to_json }} {{ empty | default('x', true) }}":                          `{"b": 1, "a": true} x`,
		"{% set l = [] %}{% for k in options %}{{ l.append(k) }}{% endfor %}{{ l | join }}": "ba",

		"{{ [1, 2] | zip([3]) | list }} {{ [1, 2] | zip_longest([3]) | list }}":                          "[(1, 3)] [(1, 3), (2, None)]",
		"{{ [1, 2] | product([3]) | list }} {{ '/a/.b.c' | splitext }}":                                  "[(1, 3), (2, 3)] ('/a/.b', '.c')",
		"{{ [{'k': [1, 2]}] | subelements('k') | map('last') | list }} {{ (absent ~ '/a') | basename }}": "[1, 2] a",

		"{{ name | own_filter }}": "__unknown_name_own_filter__",
		"{{ 'a' ~ absent.key }}":  "a__unknown_absent_key__",
		"{{ host }}":              "__unknown_vault_value_of_host__",
		"{% for k in options %}{{ k | hash }} {% endfor %}": "__unknown_k_hash__ __unknown_k_hash_2__ ",
	} {
		node, err := replay(t, written)
		if err != nil {
			t.Fatal(err)
		}
		if got := output(node).String(); got != want {
			t.Errorf("%q gives %q, want %q", written, got, want)
		}
	}
}

func TestForks(t *testing.T) {
	for written, want := range map[string]map[string]string{
		"{{ flag }}{% if flag | bool %}!{% endif %}":                       {"": "False", "flag is true": "True!"},
		"{{ name }}{% if name == 'crun' %}!{% endif %}":                    {"": "runc", `name is "crun"`: "crun!"},
		"{% if x is defined and x %}{{ x }}{% endif %}":                    {"": "", "x is set": "__unknown_x__"},
		"{% if options.c is defined %}c{% endif %}":                        {"": "", "options.c is set": "c"},
		"{{ flag | lower }} {{ x | default('a') }}":                        {"": "false a"},
		"{% for x in empty %}{{ x.name }}{% endfor %}":                     {"": "", "empty is not empty": "__unknown_empty_item_name__"},
		"{% if u | length > 0 %}[{% endif %}{% for x in u %}]{% endfor %}": {"": "", "`u` is true": "[]"},
		"{% if name == 'runc' %}a{% elif name == 'crun' %}b{% else %}c{% endif %}": {
			"": "a", `name is not "runc"`: "c", "name is not \"runc\" and `name == \"crun\"` is true": "b",
		},
		"{% if 'z' in name %}z{% endif %}":      {"": "", "name is changed and `'z' in name` is true": "z"},
		"{% if mode | int > 999 %}z{% endif %}": {"": "", "mode is changed and `mode | int > 999` is true": "z"},
		"{% if os == 'a' %}A{% endif %}{% if os in ['a', 'b'] %}{{ os }}{% endif %}": {
			"": "", "`os == \"a\"` is true": "Aa", "`os == \"b\"` is true": "b",
		},
	} {
		node, err := replay(t, written)
		if err != nil {
			t.Fatal(err)
		}
		got := map[string]string{}
		for _, variant := range plan.Explore(node, plan.MaxVariants) {
			got[variant.Conditions[0]] = output(variant).String()
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", written, diff)
		}
	}
}

func TestErrorsNameTheLine(t *testing.T) {
	for written, want := range map[string]string{
		"\n{% if a %}\n":      "config.toml.j2:2: the template is not valid Jinja: `endif` is missing",
		"\r\n{{ a b }}":       "config.toml.j2:2: the template is not valid Jinja: unexpected `b`",
		"{{ .Values }}":       "config.toml.j2:1: the template is not valid Jinja: unexpected `.`",
		"{% extends 'a' %}":   "config.toml.j2:1: the Jinja statement `extends` is not supported here",
		"\n\n{{ 'a }}":        "config.toml.j2:3: the Jinja string is not closed",
		"#jinja2: other: 1\n": "config.toml.j2:1: the #jinja2: header has an option that is not supported",
	} {
		if _, err := replay(t, written); err == nil || err.Error() != want {
			t.Errorf("%q gives %v, want %s", written, err, want)
		}
	}
}

func TestHostileTemplatesAreRefused(t *testing.T) {
	const maxAllocated = 100 << 20
	doubling := func(start, step, end string) string {
		return "{% set x = " + start + " %}" + strings.Repeat("{% set x = "+step+" %}", 80) + "{{ " + end + " }}"
	}
	for _, written := range []string{
		"{% for a in range(999) %}{% for b in range(999) %}{% for c in range(999) %}{% endfor %}{% endfor %}{% " +
			"endfor %}",
		"{{ range(99999999999) }}", "{{ 'ab' * 9999999999 }}", "{{ [1] * 9999999999 }}",
		"{% macro m() %}{{ m() }}{{ m() }}{% endmacro %}{{ m() }}",
		"{% set l = [] %}{{ l.append(l) }}{{ l }}",
		"{% set d = {} %}{{ d.update({'a': d, 'b': d}) }}{{ d | combine(d, recursive=true) }}",
		"{{ ('a' * 10000) | replace('a', 'b' * 100000) }}",
		"{{ ('a' * 1500) | regex_replace('a', 'b' * 1000000) }}",
		"{{ ('a' * 4000000) | regex_search('(.{900})+b') }}",
		"{{ range(9000) | list | unique }}", "{{ ('a' * 4000000) | list }}", "{{ ('[1,' * 1000000) | from_yaml }}",
		doubling("'ab'", "x ~ x", "x"), doubling("[1]", "[x, x]", "x | to_json"), doubling("[1]", "[x, x]", "x == x"),
		doubling("[1]", "[x, x]", "x | flatten"), doubling("[1]", "[x, x]", "x | own_filter"), doubling("[1]",
			"x + x", "x"),
		doubling(`'"'`, "x | to_json", "x"), doubling("'.'", "x | regex_escape", "x"), doubling("'ab'",
			"x | b64encode", "x"),
		"{{ " + strings.Repeat("(", 9000) + strings.Repeat(")", 9000) + " }}",
		"{{ " + strings.Repeat("not ", 50000) + "a }}",
		"{{ a" + strings.Repeat("|lower", 40000) + " }}", strings.Repeat("{% if a %}", 20000),
		strings.Repeat("{{a}}", 200000),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		node, err := replay(t, written)
		runtime.ReadMemStats(&after)
		why := ""
		if err != nil {
			why = err.Error()
		} else if len(node.NotChecked) > 0 {
			why = node.NotChecked[0].Why
		}
		if allocated := after.TotalAlloc - before.TotalAlloc; !strings.Contains(why, "limit") || allocated > maxAllocated {
			t.Errorf("%.60s...%s: %q after allocating %d MiB", written, written[len(written)-20:], why, allocated>>20)
		}
	}
}

func FuzzRender(f *testing.F) {
	for _, seed := range []string{
		"#jinja2: lstrip_blocks: True\n {% for k, v in options.items() if v -%}\n{{ k }}{{ loop.index }}{% else " +
			"%}{% endfor %}",
		"{% set n = namespace(a=1) %}{% set n.a = name[1:-1] ~ '\\x41\\1' %}{{ n.a if flag else (1, 2.5) }}{# c -#}",
		"{% macro m(a, b=2) %}{{ a % b }}{% endmacro %}{{ m('%s') | regex_replace('(.)', '\\\\1') | indent | " +
			"comment }}",
		"{% raw %}{{{% endraw %}{{ [options] | map(attribute='a') | select('in', [1]) | sort | first is " +
			"version('1') }}",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, written string) {
		node, err := replay(t, written)
		if err != nil {
			return
		}
		for _, piece := range output(node) {
			if piece.Kind == text.Literal && piece.Span.Text() != piece.Data {
				t.Errorf("%q is said to stand where %q does", piece.Data, piece.Span.Text())
			}
		}
	})
}
