//go:build external

package ansible

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// generatedVariables are what the generated templates read.
const generatedVariables = `
s: "a.b-C d"
e: ""
word: runc
quoted: "it's \"x\" \\ é"
lines: "one\n  two\n\nthree\n"
url: https://reg.example.com:5000/v2
ver: 1.7.27
t: yes
f: off
y: y
i: 7
z: 0
octal: 0644
fl: 1.50
big: 1.0e+16
exp: 1e3
nil: ~
numeric: "12"
l: [b, A, c, a]
ln: [3, 1, 2]
nested: [[a, [b]], null, c]
le: []
m: {b: 1, a: x, C: true}
deep: {k: {x: 1}, l: [1]}
recs: [{name: r1, on_: true, opt: {p: 1}}, {name: R0, on_: false}]
via_int: "{{ i }}"
via_sum: "{{ i + 1 }}"
via_bool: "{{ i > 1 }}"
via_list: "{{ l + ['z'] }}"
via_nil: "{{ nil }}"
via_text: "['x', {{ i }}]"
via_json: "{{ m | to_json }}"
via_if: "{% if t %}True{% endif %}"
via_block: >
  {{ word }}
via_folded_list: >
  {{ ln }}
via_folded_int: >
  {{ i }}
via_escape: '{{ s | regex_replace("(\w)\.", "\1\n") }}'
`

type generator struct{ *rand.Rand }

func (g generator) pick(options ...string) string { return options[g.IntN(len(options))] }

func (g generator) word(options string) string { return g.pick(strings.Fields(options)...) }

func (g generator) atom() string {
	return g.pick(
		g.word("s e word quoted lines url ver t f y i z octal fl big exp nil numeric"),
		g.word("l ln nested le m deep recs m.a m.C m['b'] l[0] l[-1] recs[0].opt deep.k.x recs.1.name"),
		g.word("via_int via_sum via_bool via_list via_nil via_text via_json via_if via_block via_folded_list "+
			"via_folded_int via_escape missing m.missing"),
		g.word(`'a' "b\n" '' 'True' 'yes' 1 0 -3 2.5 true False none [] [1,'a'] {'k':1} (1,2) '1.7' range(3)`),
	)
}

func (g generator) filter() string {
	return g.pick(
		g.word("lower upper trim string int float bool length list first last unique sort reverse min max flatten"),
		g.word("default('d') default('d',true) d(1) join join(',') flatten(1) sort(reverse=true) ternary('y','n')"),
		g.word("to_json to_nice_json tojson to_json(sort_keys=true) to_json|from_json from_yaml dict2items "+
			"dictsort items|list"),
		g.word("b64encode b64encode|b64decode quote basename dirname regex_escape comment indent(2) indent(2,true)"),
		g.word("replace('a','X') replace('a','X',1) split('.') split split(',',1) trim('a') int(5) format(1)"),
		g.word(`regex_replace('a*','-') regex_replace('^(.)','\\1\\1') regex_replace('e$','E') regex_search('\\d+')`),
		g.word("urlsplit('hostname') urlsplit('port') urlsplit('path') combine({'a':2}) combine(deep,recursive=true)"),
		g.word("map('upper')|list map(attribute='name')|list select|list reject('eq','a')|list "+
			"select('match','[ab]')|list"),
		g.word("selectattr('on_')|list rejectattr('opt','defined')|list sort(attribute='name') dict2items|items2dict"),
	)
}

func (g generator) expression(depth int) string {
	if depth == 0 {
		return g.atom()
	}
	sub := func() string { return g.expression(g.IntN(depth)) }
	switch g.IntN(12) {
	case 0, 1, 2, 3:
		return sub() + " | " + g.filter()
	case 4, 5:
		return sub() + " " + g.word("== != < >= > <= in + ~ - * // % / and or") + " " + sub()
	case 6:
		return "(" + sub() + " is " + g.pick("", "not ") +
			g.word("defined undefined none string number mapping iterable "+
				"boolean integer truthy true sameas(false) search('b') in(l) version('1.7.3','>=') version(2,'lt')") + ")"
	case 7:
		return "(" + sub() + " if " + sub() + g.pick("", " else "+sub()) + ")"
	case 8:
		return "(" + sub() + ")" + g.word("[1:] [:-1] [::-1] [0] .split('.') .split() .strip() .upper() "+
			".startswith('a') "+
			".items()|list .keys()|list .values()|list .get('a') .get('q',1) .replace('a','b') .find('b') .join(l)")
	case 9:
		return "(not " + sub() + ")"
	case 10:
		return g.pick("["+sub()+", "+sub()+"]", "{'k': "+sub()+"}", "'%s-%s' % ("+sub()+", "+sub()+")", sub()+
			" not in "+sub())
	}
	return "(" + sub() + ")"
}

func (g generator) tag(statement string) string {
	return g.pick("", "", "  ") + "{%" + g.pick("", "", "-", "+") + " " + statement + " " + g.pick("", "", "-",
		"+") + "%}" +
		g.pick("", "\n", "\n", " \n")
}

func (g generator) body(depth int) string {
	var body strings.Builder
	for range 1 + g.IntN(2) {
		body.WriteString(g.node(depth))
	}
	return body.String()
}

func (g generator) node(depth int) string {
	switch kind := g.IntN(4 + 8*min(depth, 1)); kind {
	case 0:
		return g.pick("x = 1\n", "  y", "\n\n", " ", "a\r\nb", "{# c #}\n", " {#- c -#} ", "{ }",
			"{{ v | default('') }}")
	case 1, 2, 3:
		return "{{" + g.pick("", "", "-") + " " + g.expression(g.IntN(3)) + " " + g.pick("", "", "-") + "}}" +
			g.pick("", "\n")
	case 4, 5:
		return g.tag("if "+g.expression(1)) + g.body(depth-1) +
			g.pick("", g.tag("elif "+g.atom())+g.body(depth-1), g.tag("else")+g.body(depth-1)) + g.tag("endif")
	case 6, 7:
		head := g.pick("v in "+g.word("l le m s recs ln|sort range(2)"), "k, v in m.items()", "v in ln if v > 1")
		return g.tag("for "+head) + g.pick("{{ v }}", "{{ loop.index }}{{ ',' if not loop.last }}") + g.body(depth-1) +
			g.pick("", g.tag("else")+"none") + g.tag("endfor")
	case 8:
		return g.pick(g.tag("set v = "+g.expression(1)), g.tag("set v")+g.body(0)+g.tag("endset"))
	case 9:
		return g.tag("set acc = []") + g.tag("set ns = namespace(n=0)") + g.tag("for x in ln") +
			g.tag("set _ = acc.append(x)") +
			g.tag("set ns.n = ns.n + x") + g.tag("endfor") + "{{ acc }}{{ ns.n }}"
	case 10:
		return g.tag("macro mac(a, b=2)") + "{{ a }}{{ b }}" + g.body(0) + g.tag("endmacro") + "{{ mac(" +
			g.atom() + ") }}"
	}
	return g.pick("{% raw %}\n{{ x }} "+g.tag("endraw"), g.tag("filter upper")+g.body(0)+g.tag("endfilter"))
}

func (g generator) template() string {
	header := g.pick("", "", "", "#jinja2: lstrip_blocks: True\n", "#jinja2:trim_blocks:False\n")
	// The lookup, unlike the module, treats a file with no marker or with one variable alone apart.
	return header + "{{ '' }}\n" + g.body(g.IntN(3)) + g.pick("", "\n", "\n\n")
}

func (g generator) pattern() string {
	var pattern strings.Builder
	for range 1 + g.IntN(3) {
		pattern.WriteString(g.word(`a b key ^ $ . .* \s* \s+ \S+ \[ \] = [ab] [^=]* (a|b) (\s*) (.*) x? \bkey\b \n \w+ a*? ` +
			`[[:space:]] (?!a) \Z \d{1,2}`))
	}
	return pattern.String()
}

func (g generator) file() string {
	var file strings.Builder
	for range g.IntN(7) {
		file.WriteString(g.pick("[a]\n", "  key = 1\n", "key = 22\r\n", "\n", "b\n", "new\n", "  [a.b]\n",
			"# BEGIN ANSIBLE MANAGED BLOCK\n", "# END ANSIBLE MANAGED BLOCK\n"))
	}
	return file.String() + g.pick("", "", "last")
}

// edit returns a module's name and its arguments, less the path.
func (g generator) edit() (string, map[string]any) {
	args := map[string]any{}
	maybe := func(name string, v any) bool {
		isSet := g.IntN(3) == 0
		if isSet {
			args[name] = v
		}
		return isSet
	}
	module := g.word("lineinfile lineinfile replace blockinfile")
	if module == "replace" {
		args["regexp"], args["replace"] = g.pattern(), g.pick("", "X", `\1`, `\g<0>!`, `a\nb`, `\.`, `\\`, `\q`)
		maybe("after", g.pattern())
		maybe("before", g.pattern())
		return module, args
	}
	maybe("state", g.word("absent present"))
	_ = maybe("insertafter", g.pick(g.pattern(), `\[a`, "EOF", "BOF")) || maybe("insertbefore",
		g.pick(g.pattern(), "key", "BOF"))
	if module == "blockinfile" {
		args["block"] = g.pick("x = 1", "x = 1\ny = 2\n", "")
		maybe("marker", fmt.Sprint("## {mark} ", g.IntN(2)))
		return module, args
	}
	args["line"] = g.pick("new", "  key = 1", "b", `\1z`, "two\nlines", "last")
	if !maybe("search_string", g.word("key [a] zz")) && g.IntN(3) > 0 {
		args["regexp"] = g.pattern()
		maybe("backrefs", true)
	}
	maybe("firstmatch", true)
	return module, args
}
