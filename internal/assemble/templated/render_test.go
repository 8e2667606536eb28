package templated

import (
	"strings"
	"testing"
	"testing/fstest"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

const variables = `
name: runc
flag: true
none: false
count: 3
empty: ""
odd: a<"b"
words: [b, a]
table: {b: 1, a: 2}
rows: [{id: x1}, {id: x2}]
`

func render(name, written string) (text.Text, *plan.Machine) {
	repo := &plan.Repo{FS: fstest.MapFS{name: {Data: []byte(written)}}}
	var result text.Text
	recipe := plan.Plan{Run: func(node *plan.Machine) { result = Render(node, repo.Read(name)) }}
	inputs := plan.Inputs{Vars: []*source.File{{Name: "vars.yaml", Data: []byte(variables)}}}
	node := plan.Replay(repo, recipe, inputs)
	return result, node
}

type example struct{ name, written, want string }

// examples have the texts of Terraform, of Ruby's ERB and of Handlebars for JavaScript. Those for EPP
// follow Puppet's documentation.
var examples = []example{
	{"a.tftpl", `${name} ${count + 1} ${flag ? "y" : "n"} $${name} %%{ x }`, "runc 4 y ${name} %{ x }"},
	{"a.tftpl", "%{ for k, v in table ~}\n${k} = ${v}\n%{ endfor ~}\n", "a = 2\nb = 1\n"},
	{"a.tftpl", "a\n  %{~ if !none && count > 2 } b%{ else }c%{ endif }", "a\n b"},
	{"a.tftpl", `${jsonencode([for w in words : upper(w) if w != "a"])} ${jsonencode(odd)}`, `["B"] "a\u003c\"b\""`},
	{"a.tftpl", `${join(", ", [for r in rows : format("%q", r.id)])} ${lookup(table, "c", 5)}`, `"x1", "x2" 5`},
	{
		"a.tftpl", `${indent(2, "a\nb")} ${replace(name, "u", "")} ${try(table.c, "d")} ${length(words)}`,
		"a\n  b rnc d 2",
	},
	{
		"a.tftpl",
		`%{ if "false" }a%{ endif }${coalesce(empty, split("u", name)[1])} ${keys(merge(table, {"0" = 1}))[0]}`,
		"nc 0",
	},

	{"a.erb", "<%= @name %> <%= @words %> <%= @count + 1 %> <%= nil %><%% x %>", `runc ["b", "a"] 4 <% x %>`},
	{"a.erb", "<% if @empty -%>\na\n  <%- else -%>\nb\n<% end -%>\n<%# note %>c", "a\nc"},
	{"a.erb", "<% @table.sort.each do |k, v| -%>\n<%= k %> = <%= v %>\n<% end -%>\n", "a = 2\nb = 1\n"},
	{"a.erb", `<% unless @none || @words.empty? %><%= @words.join(",") %><% end %> <%= "<#{@name}>" %>`, "b,a <runc>"},
	{"a.erb", `<% case @name when "a" %>1<% when "b", "runc" %>2<% else %>3<% end %>`, "2"},
	{
		"a.erb", `<% x = @flag ? 'it\'s' : 1; @rows.each_with_index { |r, i| %><%= i %><%= r['id'] %><% } %><%= x %>`,
		"0x11x2it's",
	},
	{"a.erb", `<% @words.each do |w| %><% next if w == "b" %><%= w %><% end unless @none %>`, "a"},

	{
		"a.epp", "<%- | String $name, Integer $size = -9 | -%>\n<%= $name %> <%= $size %> <%= $words %>",
		"runc -9 [b, a]",
	},
	{"a.epp", "<% if $name == 'a' { %>1<% } elsif $name == 'RUNC' and !$none { %>2<% } else { %>3<% } %>", "2"},
	{"a.epp", "<% $table.each |String $k, $v| { -%>  \n<%= \"${k}=${v}\" %>\n  <%- } -%>\n", "b=1\na=2\n"},

	{"a.hbs", "{{odd}} {{{odd}}} {{table.a}} {{! note }}{{words.[1]}}", `a&lt;&quot;b&quot; a<"b" 2 a`},
	{"a.hbs", "a\n  {{#if none}}\nb\n{{else if flag}}\r\nc\n{{else}}\nd\n{{/if}}\ne {{~name~}} f", "a\nc\neruncf"},
	{"a.hbs", "{{#each rows}}{{@index}}{{id}}{{../count}}{{#unless @last}}, {{/unless}}{{/each}}", "0x13, 1x23"},
	{"a.hbs", "{{#each table as |v k|}}{{k}}{{v}}{{/each}}{{#with table}}{{a}}{{/with}}", "b1a22"},
}

func TestDialects(t *testing.T) {
	for _, test := range examples {
		got, node := render(test.name, test.written)
		if got.String() != test.want || len(node.NotChecked) > 0 {
			t.Errorf("%s\n got %q %v\nwant %q", test.written, got, node.NotChecked, test.want)
		}
	}
}

func TestTheContentTellsTheDialect(t *testing.T) {
	for _, written := range []string{
		"a = {{ count }}", "a = {{ .count }}", "a = <%= @count %>", "a = <%= $count %>", "a = ${count}", "a = @count@",
		"a = ${other:-3}", "a = %{ if flag }3%{ endif }", "a = {{#if flag}}3{{/if}}", "a = {% if flag %}3{% endif %}",
		"[required-extensions]\nstd = \"v1\"\n+++\na = {{count}}",
	} {
		got, _ := render("config.toml", written)
		if got.String() != "a = 3" || !IsTemplate(&source.File{Name: "config.toml", Data: []byte(written)}) {
			t.Errorf("%q gives %q", written, got)
		}
	}
}

func TestWhatIsNotSupportedIsUnknown(t *testing.T) {
	for _, written := range []string{
		"a = <%= @words.map { |w| w.reverse }.first %>\n", "a = <%= $name ? { 'a' => 1, default => 2 } %>\n",
		"a = %{ if flag }${uuid()}%{ endif }\n", "a = {{#if flag}}{{own name}}{{/if}}\n",
		"a = {{ own .name }}\n", "a = $OTHER\n",
		"a = LOG_SIZE\n",
	} {
		got, _ := render("config.toml", written)
		if len(got) != 3 || got[0].Data != "a = " || got[1].Kind != text.Unknown {
			t.Errorf("%q gives %q", written, got)
		}
	}
}

func TestWhatIsNotAMarkerStays(t *testing.T) {
	for _, test := range [][2]string{
		{"config.toml", "# Uses {{ .PodCIDR and $HOME.\npassword = \"a$b\"\nmail = \"a@b.c\"\nlevel = \"INFO\"\n"},
		{"setup.sh", "echo ${name} $HOME @name@\n"},
		{"node.yaml", "runcmd:\n- for F in a; do X=1; echo ${F} ${X} $Y $${Z}; done\n"},
		{"node.yaml", "a: '{{ not a template'\n"},
	} {
		if got, node := render(test[0], test[1]); got.String() != test[1] || len(node.NotChecked) > 0 {
			t.Errorf("%q gives %q and the gaps %v", test[1], got, node.NotChecked)
		}
	}
}

func TestBrokenAndHostileTemplatesAreGaps(t *testing.T) {
	const deep = 50_000
	loops := func(start, end string) string { return strings.Repeat(start, 30) + "b = 1\n" + strings.Repeat(end, 30) }
	for _, written := range []string{
		"<% if @a %>", "<% while true do %><% end %>", "{{#if a}}", "{{ if .A }}", "%{ if a }",
		strings.Repeat("<% if 1 %>", deep), strings.Repeat("{{#if a}}", deep/10), strings.Repeat("%{ if a }", deep/10),
		"%{ if " + strings.Repeat("(", deep) + "}",
		loops("<% @words.each do |w| %>", "<% end %>"), loops("{{#each @root.words}}", "{{/each}}"),
		loops("%{ for w in words }", "%{ endfor }"),
	} {
		if got, node := render("config.toml", "a = 1\n"+written); len(node.NotChecked) != 1 || got.IsKnown() {
			t.Errorf("%.60q gives %.40q and the gaps %v", written, got, node.NotChecked)
		}
	}
}

func FuzzRender(f *testing.F) {
	for _, test := range examples {
		f.Add(test.name[len("a."):], test.written)
	}
	f.Add("epp", "<%|0=0<% %>")
	f.Add("toml", "a = \"${A:-b} $CD @e@ __FG__\"\n")
	f.Fuzz(func(t *testing.T, suffix, written string) {
		if strings.Trim(suffix, "abcdefghijklmnopqrstuvwxyz") != "" {
			t.Skip()
		}
		got, _ := render("a."+suffix, written)
		for _, piece := range got {
			if piece.Kind == text.Literal && piece.Span.Text() != piece.Data {
				t.Fatalf("the piece %q stands at %q", piece.Data, piece.Span.Text())
			}
		}
	})
}
