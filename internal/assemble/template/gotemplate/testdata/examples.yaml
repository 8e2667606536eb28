// A call that Helm would refuse, or whose arguments are not known, gives an unknown.
{{ index }}.{{ index .name 0 }}.{{ eq 1 }}.{{ default }}.{{ add }}.{{ without }}.{{ dig 1 .table }}.{{ pick }}.{{ merge }} ⇒ ?.?.?.?.?.?.?.?.?
{{ rest .name }}.{{ rest list }}.{{ values .name }}.{{ set .name 1 2 }}.{{ pick .name }}.{{ merge .name }}.{{ pick .table .u }} ⇒ ?.?.?.?.?.?.?
{{ trim 1 }}.{{ trimAll 1 .name }}.{{ trimAll "a" 1 }}.{{ trimAll "_" (print .u "a") }}.{{ split .u .name }} ⇒ ?.?.?.?.?
{{ indent .name "a" }}.{{ indent -1 "a" }}.{{ trunc .name "a" }}.{{ trunc -1 "a" }}.{{ trunc 1 .u }} ⇒ ?.?.?.?.?
{{ join "," .u }}.{{ join .u .words }}.{{ regexMatch .u "a" }}.{{ regexMatch "a{2}" "aa" }}.{{ regexMatch "(" "a" }} ⇒ ?.?.?.?.?
{{ until .name }}.{{ until -1 }}.{{ toToml .name }}.{{ fromYaml "[1]" }}.{{ int "01" }}.{{ int 1e30 }}.{{ toBool .name }} ⇒ ?.?.?.?.?.?.?
{{ printf }}.{{ printf 1 }}.{{ printf .u }}.{{ tpl 1 . }}.{{ kindOf 1 }}.{{ kindIs "int" 1 }}.{{ kindIs .u "a" }}.{{ kindIs .u 1 }} ⇒ ?.?.?.?.?.?.?.?
// Collections.
{{ toJson (first list) }} {{ toJson (values .table) }} ⇒ null [1,2]
{{ get .table "a" }}{{ get .table "c" }} {{ dig "a" 7 .table }}{{ dig "c" 7 .table }} ⇒ 2 27
{{ $m := merge (dict "a" 1) .u }}{{ $m.a }}{{ $m.b }} ⇒ 1?
{{ toJson (fromYaml "") }} {{ toJson (fromYamlArray "") }} ⇒ {} []
// Choices and kinds.
{{ toJson (coalesce .empty .zero) }} {{ .empty | default .zero }} {{ ternary "a" "b" .flag }}{{ ternary "a" "b" .none }} ⇒ null 0 ab
{{ required "" .name }} {{ required "" .none }} {{ required "" .empty }}.{{ required "" .nothing }}.{{ required "" .missing }} ⇒ runc false ?.?.?
{{ kindIs "string" 1 }} {{ kindIs "map" .table }} {{ kindIs "map" .words }} ⇒ false true false
{{ toBool .flag }} {{ toBool "true" }} {{ toBool "false" }} ⇒ true true false
{{ trimAll "a" (print .u "ba") }} {{ trimAll "_" "_a_" }} ⇒ ?b a
a{{ .nothing }}b{{ printf "100%%" }} ⇒ ab100%
{{ tpl "{{ .name }}" . }} {{ tpl "plain" . }} ⇒ runc plain
// Versions.
{{ semverCompare "!=1.2.3" "1.2.4" }} {{ semverCompare "1.2.3" "1.2.3" }} {{ semverCompare ">=1.2-0" "v1.2.0" }} ⇒ true true true
{{ semverCompare ">=1.2" "1.3.0-rc1" }}.{{ semverCompare ">=1.2" "a" }}.{{ semverCompare .u "1.2.3" }}.{{ semverCompare "a" "1.2.3" }} ⇒ ?.?.?.?
// A condition forks only where it affects containerd's files, and one around a whole resource is entered.
{{ if .u }}unrelated{{ end }}. ⇒ .
{{ if .u }}a{{ end }}. ⇒ . ¦ a.
{{ if .u }}wanted{{ end }}. ⇒ wanted.
{{ if .flag }}within{{ if .u }}a{{ end }}{{ end }} ⇒ within ¦ withina
// The key of an unknown collection is the first index if the loop tests it.
{{ range $i, $v := .u }}a{{ if $i }},{{ end }}{{ $i }}{{ end }}. ⇒ . ¦ a0.
{{ range $k, $v := .u }}{{ $k }}{{ if $v }}{{ end }}{{ end }}. ⇒ . ¦ ?.
