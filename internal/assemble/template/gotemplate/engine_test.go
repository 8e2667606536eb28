package gotemplate

import (
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

func render(t *testing.T, written, vars string, options Options) (text.Text, *plan.Machine) {
	t.Helper()
	var result text.Text
	recipe := plan.Plan{Run: func(node *plan.Machine) {
		result = Render(node, &source.File{Name: "config.tmpl", Data: []byte(written)}, options)
	}}
	inputs := plan.Inputs{Vars: []*source.File{{Name: "vars.yaml", Data: []byte(vars)}}}
	node := plan.Replay(&plan.Repo{FS: fstest.MapFS{}}, recipe, inputs)
	return result, node
}

// fits reports whether a text can be the wanted one, for some content of its placeholders.
func fits(got text.Text, want string) bool {
	var pattern strings.Builder
	for _, piece := range got {
		if piece.Kind == text.Unknown {
			pattern.WriteString(".*")
		} else {
			pattern.WriteString(regexp.QuoteMeta(piece.Data))
		}
	}
	return regexp.MustCompile(`(?s)^` + pattern.String() + `$`).MatchString(want)
}

// sprigCases have the texts that Helm 4.2 prints.
var sprigCases = [][2]string{
	{`{{ "" | default "d" }} {{ 0 | default 1 }} {{ "a" | default "d" }} {{ coalesce "" 0 "c" }}`, "d 1 a c"},
	{`{{ quote "a\"" 1 }} {{ squote "b" }} {{ cat "a" 2 }} {{ ternary "y" "n" false }}`, `"a\"" "1" 'b' a 2 n`},
	{`{{ "a\nb\n" | indent 2 }}|{{ "c" | nindent 1 }}`, "  a\n  b\n  |\n c"},
	{`{{ " a " | trim }} {{ trimPrefix "v" "v1" }} {{ trimSuffix "-" "a-" }} {{ trunc 2 "abc" }}`, "a 1 a ab"},
	{`{{ replace "." "-" "a.b" }} {{ splitList "/" "a/b" | last }} {{ (split ":" "h:5")._1 }}`, "a-b b 5"},
	{`{{ list "b" "a" "b" "" | uniq | compact | sortAlpha | join "," }} {{ has 2 (list 1 2) }}`, "a,b true"},
	{
		`{{ append (list 1) 2 }} {{ prepend (list 1) 2 }} {{ without (list 1 2) 1 }} {{ rest (list 1 2) }}`,
		"[1 2] [2 1] [2] [2]",
	},
	{`{{ dict "b" (list 1 "<") "a" true | toJson }}`, `{"a":true,"b":[1,"\u003c"]}`},
	{
		`{{ dict "b" (list (dict "c" 1 "d" "e")) "a" (dict "f" "true") | toYaml }}`,
		"a:\n  f: \"true\"\nb:\n- c: 1\n  d: e",
	},
	{`{{ (fromYaml "a: 33554432").a }} {{ (fromYaml "a: 33554432").a | int64 }}`, "3.3554432e+07 33554432"},
	{`{{ fromYaml "a: 33554432" | toJson }} {{ fromYaml "a: 2" | toToml }}`, "{\"a\":33554432} a = 2.0\n"},
	{`{{ merge (dict "a" 1 "z" false) (dict "a" 2 "b" 3 "z" true) }}`, "map[a:1 b:3 z:true]"},
	{
		`{{ mergeOverwrite (dict "a" (dict "x" 1) "z" true) (dict "a" (dict "y" 2) "z" false) }}`,
		"map[a:map[x:1 y:2] z:false]",
	},
	{
		`{{ $d := dict "a" 1 }}{{ $_ := set $d "b" 2 }}{{ omit $d "a" }} {{ pick $d "a" }} {{ dig "c" "d" 3 $d }}`,
		"map[b:2] map[a:1] 3",
	},
	{`{{ hasKey (dict "a" 1) "b" }} {{ get (dict) "a" | quote }} {{ kindIs "map" (dict) }}`, `false "" true`},
	{`{{ add 1 2 3 }} {{ sub 5 "2" }} {{ add1 1 }} {{ until 2 }} {{ "YQ==" | b64dec | b64enc }}`, "6 3 2 [0 1] YQ=="},
	{`{{ semverCompare ">=1.7.0-0 <2" "v1.7.3" }} {{ semverCompare ">1.7" "1.7.3" }}`, "true false"},
	{`{{ semverCompare "^1.6 || ~2.1.0" "2.2.0" }} {{ semverCompare "<=1.7" "1.7.9" }}`, "false true"},
	{`{{ regexReplaceAll "^https?://" "https://a" "" }} {{ regexMatch "^a" "ab" }}`, "a true"},
	{`{{ define "d" }}<{{ . }}>{{ end }}{{ include "d" 1 | upper }} {{ tpl "{{ .a }}" (dict "a" "b") }}`, "<1> b"},
}

func TestSprigFunctions(t *testing.T) {
	for _, test := range sprigCases {
		if got, _ := render(t, test[0], "", Options{Helm: true}); got.String() != test[1] {
			t.Errorf("%s\n got %q\nwant %q", test[0], got, test[1])
		}
	}
}

func TestWhatIsNotGivenIsUnknown(t *testing.T) {
	for written, want := range map[string]string{
		`{{ .A.B }} {{ printf "%q" .A.B }}`:               `__unknown_A_B__ "__unknown_A_B__"`,
		`{{ getPath .Config }}`:                           "__unknown_getPath_Config__",
		`{{ .Root | default "/var" }}`:                    "/var",
		`{{ if .A }}a{{ end }}{{ if not .A }}b{{ end }}`:  "b",
		`{{ range .List }}a{{ else }}none{{ end }}`:       "none",
		`{{ template "base" . }}{{ template "other" . }}`: "version = 2\n__unknown_template_other__",
	} {
		base := func(via source.Span) text.Text { return text.Default("version = 2\n", via) }
		options := Options{Supplied: map[string]func(source.Span) text.Text{"base": base}}
		if got, _ := render(t, written, "", options); got.String() != want {
			t.Errorf("%s\n got %q\nwant %q", written, got, want)
		}
	}
}

func TestValuesKeepTheirDefinition(t *testing.T) {
	got, _ := render(t, "a = 1\nb = {{ .B | quote | indent 0 }}\n", "A: x\nB: wrong\n", Options{})
	start := strings.Index(got.String(), `"wrong"`)
	value := got.Slice(start, start+len(`"wrong"`))
	if at, via := value.Origin(), value[0].Via; at.File.Name != "vars.yaml" || at.Line() != 2 || via.Line() != 2 {
		t.Errorf("the value comes from %v through %v", at, via)
	}
}

func TestHostileTemplatesAreRefused(t *testing.T) {
	for _, written := range []string{
		`{{ define "a" }}{{ template "a" }}{{ template "a" }}{{ end }}{{ template "a" }}`,
		`{{ range 1000000000000 }}x{{ end }}`,
		`{{ range 5000 }}{{ range 5000 }}x{{ end }}{{ end }}`,
		`{{ $s := "ab" }}{{ range 100 }}{{ $s = print $s $s }}{{ end }}{{ $s }}`,
		`{{ $l := list 1 }}{{ range 100 }}{{ $l = list $l $l }}{{ end }}{{ toYaml $l }}`,
		`{{ $d := dict }}{{ $_ := set $d "a" $d }}{{ $_ := set $d "b" $d }}{{ deepCopy $d | toToml }}`,
		`{{ $s := "a" | indent 2000000 }}{{ range 10000 }}{{ contains "b" $s }}{{ end }}`,
		`{{ "a" | indent 9000000000 }}`,
		`{{ $t := "{{ tpl . . }}" }}{{ tpl $t $t }}`,
		strings.Repeat("{{ if 1 }}", maxActions+1),
	} {
		if got, node := render(t, written, "", Options{}); len(node.NotChecked) != 1 || got.IsKnown() {
			t.Errorf("%.80s gives %.40q and the gaps %v", written, got, node.NotChecked)
		}
	}
}

func FuzzRender(f *testing.F) {
	for _, test := range sprigCases {
		f.Add(test[0])
	}
	f.Fuzz(func(t *testing.T, written string) {
		got, _ := render(t, written, "", Options{Helm: true})
		for _, piece := range got {
			if piece.Kind == text.Literal && piece.Span.Text() != piece.Data {
				t.Fatalf("the piece %q stands at %q", piece.Data, piece.Span.Text())
			}
		}
	})
}
