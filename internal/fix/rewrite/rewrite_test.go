package rewrite

import (
	"strings"
	"testing"

	"ctrdlint/internal/testing/fixture"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// at returns the place of some words in a new file.
func at(name, data, words string) source.Span {
	start := strings.Index(data, words)
	return spanOf(&source.File{Name: name, Data: []byte(data)}, start, start+len(words))
}

func TestJoin(t *testing.T) {
	word := at("a", "one two three", "two")
	files, err := Join([]Edit{{word, "2"}, {word, "2"}, insertion(word.File, word.Start, "+")})
	fixture.Must(t, err)
	fixture.Equal(t, string(files["a"].After), "one +2 three")
	if _, err := Join([]Edit{{word, "2"}, {word, "II"}}); err == nil {
		t.Error("two changes of one word are joined")
	}
}

func TestAppending(t *testing.T) {
	for command, want := range map[string]string{
		" > /etc/f":                  " >> /etc/f",
		" >>$f":                      " >>$f",
		" | sudo tee f >/dev/null":   " | sudo tee -a f >/dev/null",
		" | tee -a f >/dev/null 2>x": " | tee -a f >/dev/null 2>x",
	} {
		fixture.Equal(t, appending(command), want)
	}
}

func TestALineKeepsItsGuardsInEveryDialect(t *testing.T) {
	for _, template := range []string{
		"{% if a %}\n{% elif b %}\n{%- for x in y %}\nLINE\n{% endfor -%}\n{% endif %}",
		"{{- if .A }}\n{{- else }}\n{{- range .B }}\nLINE\n{{- end }}\n{{- end }}",
		"%{ if a ~}\nLINE\n%{ endif ~}",
		"<% @a.each do |x| -%>\n<% unless x -%>\nLINE\n<% end -%>\n<% end -%>",
		"<% if $a { -%>\n<% } else { -%>\nLINE\n<% } -%>",
		"{{#if a}}\nLINE\n{{/if}}",
		"if [ -n \"$A\" ]; then\nelse\nLINE\nfi",
	} {
		line := at("t", "{# if #}{{ format }}{{/* end */}}\n"+template+"\n{{ ending }}", "LINE")
		var out guarded
		out.add(guardsAt(blocksOf(line.File), line.Start), "LINE")
		fixture.Equal(t, strings.Join(out.close(), "\n"), template)
	}
}

func TestSwitchOnKeepsOffsets(t *testing.T) {
	for before, want := range map[string]string{
		"{% if first %}\n{% elif other %}\nLINE\n{% endif %}": "{% if false %}\n{% elif true  %}\nLINE\n{% endif %}",
		"{% for x in things %}\nLINE\n{% endfor %}":           "{% for x in [u_]   %}\nLINE\n{% endfor %}",
		"{{- if .Gpu }}\n{{- else }}\nLINE\n{{- end }}":       "{{- if 0    }}\n{{- else }}\nLINE\n{{- end }}",
		"%{ if gpu ~}\nLINE\n%{ endif ~}":                     "%{ if 1>0 ~}\nLINE\n%{ endif ~}",
		"<% unless @gpu -%>\nLINE\n<% end -%>":                "<% unless 1<0  -%>\nLINE\n<% end -%>",
		"if gpu; then\nLINE\nfi":                              "if :  ; then\nLINE\nfi",
		"- copy:\n    content: LINE\n  when: has_gpu\n":       "- copy:\n    content: LINE\n  when: 1>0    \n",
		"LINE": "LINE",
	} {
		branch, found := SwitchOn(at("t", before, "LINE"))
		fixture.Equal(t, string(branch.Apply([]byte(before))), want)
		fixture.Equal(t, found, before != want)
	}
}

func TestCommandFollowsTheIdiom(t *testing.T) {
	for _, each := range []struct{ name, before, want string }{
		{"s.sh", "# it's\n  STEP <<EOF |\nx\nEOF\nnext\n", "EOF\n  # Do it.\n  run\nnext\n"},
		{"s.sh", "STEP |\n  tee 'a\nb' \\\n  c\nnext", "  c\n# Do it.\nrun\nnext"},
		{"Dockerfile", "FROM x\nRUN STEP \\\n && b\nCMD c\n", " && b\nRUN run\nCMD c\n"},
		{"u.yaml", "runcmd:\n  - STEP\n  - next\n", "  - STEP\n  - run\n  - next\n"},
		{"u.yaml", "runcmd:\n  - |\n    STEP\n    next\n", "    STEP\n    # Do it.\n    run\n    next\n"},
		{"t.yml", "- ansible.builtin.copy: STEP\n  when:\n    - a\n  register: r\n", "r\n- name: Do it\n  ansible.builtin.shell: run\n  when:\n    - a\n"},
		{"p.pkr.hcl", "inline = [\n  \"STEP\",\n]\n", "  \"STEP\",\n  \"run\",\n]\n"},
	} {
		step := at(each.name, each.before, "STEP")
		edit, err := Command(step, step, "Do it", "run")
		fixture.Must(t, err)
		files, err := Join([]Edit{edit})
		fixture.Must(t, err)
		if got := string(files[each.name].After); !strings.HasSuffix(got, each.want) {
			t.Errorf("got %q, want it to end in %q", got, each.want)
		}
	}
}

func TestWholeEncodesAsTheSourceDoes(t *testing.T) {
	const old, now = "version = 2\n# a comment that makes two lines\n", "version = 3\n# a comment that makes two lines\n"
	wrapped := func(plain string) string {
		encoded := text.Derive(plain, source.Span{}).Gzip().EncodeBase64().String()
		return "content: |\n  " + encoded[:60] + "\n  " + encoded[60:] + "\npath: x\n"
	}
	place := at("u.yaml", wrapped(old), "H4sI")
	edit, isWhole := Whole(text.Derive(old, place).File("config.toml"), []byte(now))
	fixture.Equal(t, isWhole, true)
	files, err := Join([]Edit{edit})
	fixture.Must(t, err)
	fixture.Equal(t, string(files["u.yaml"].After), wrapped(now))
}
