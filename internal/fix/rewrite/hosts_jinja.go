package rewrite

import (
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/registry"
	"ctrdlint/merge/source"
)

// This file writes one Jinja template for all hosts files, out of the loops and conditions that made the inline keys.

// registryVariable names the registry whose file the template makes.
const registryVariable = "hosts_registry"

var (
	jinjaValue  = pattern(`\{\{-?\s*(.*?)\s*-?\}\}`)
	jinjaName   = pattern(`^[\w.]+(?:\[[^\]]*\][\w.]*)*$`)
	printedList = pattern(`^(?:\[\s*"?)?\{\{-?\s*(.*?)\s*` +
		`(?:\|\s*(?:to_?json|to_nice_json|string|map\('to_?json'\)|join)\b.*)?-?\}\}(?:"?\s*\])?$`)
	quotedText = pattern(`"(?:\{\{.*?\}\}|[^"])*"|\{%.*?%\}`)
	simpleLoop = pattern(`^\{%[-+]?\s*for\s+(\w+)(?:\s*,\s*\w+)?\s+in\s+([\w.]+?)(?:\.items\(\))?\s*[-+]?%\}$`)
	trimMarks  = pattern(`^\{%[-+]?\s*(.*?)\s*[-+]?%\}$`)
	sourceKey  = pattern(`\bsrc[:=]\s*["']?((?:[\w.-]+/)*)[\w.-]+`)
)

// expression returns the Jinja expression for a text with placeholders.
func expression(spelled string) string {
	var terms []string
	done := 0
	addText := func(literal string) {
		if literal != "" {
			terms = append(terms, "'"+literal+"'")
		}
	}
	for _, at := range jinjaValue().FindAllStringSubmatchIndex(spelled, -1) {
		addText(spelled[done:at[0]])
		term := spelled[at[2]:at[3]]
		if !jinjaName().MatchString(term) {
			term = "(" + term + ")"
		}
		terms, done = append(terms, term), at[1]
	}
	addText(spelled[done:])
	if len(terms) == 1 {
		return terms[0]
	}
	return "(" + strings.Join(terms, " ~ ") + ")"
}

// nest is a list of Jinja tags that lead to some lines, and of those that close them again.
type nest struct{ opening, closing []string }

func nestOf(guards []guard) nest {
	var n nest
	plain := func(tag source.Span) string { return trimMarks().ReplaceAllString(tag.Text(), "{% $1 %}") }
	for _, each := range guards {
		for _, tag := range each.opening() {
			n.opening = append(n.opening, plain(tag))
		}
		n.closing = append([]string{plain(each.closing())}, n.closing...)
	}
	return n
}

func (n nest) with(keyword, rest string) nest {
	return nest{
		append(slices.Clip(n.opening), "{% "+keyword+" "+rest+" %}"), append([]string{"{% end" + keyword + " %}"}, n.closing...),
	}
}

func (n nest) around(lines ...string) []string { return slices.Concat(n.opening, lines, n.closing) }

// endpoints returns the tags that set `mirror` to each address that a key gives the registry at hand.
func (k inlineKey) endpoints() []nest {
	outer := k.guards()
	own := nestOf(outer).with("if", expression(k.host.Text())+" == "+registryVariable)
	spelled := k.value.Text()
	if match := printedList().FindStringSubmatch(spelled); match != nil && strings.Count(spelled, "{{") == 1 &&
		(spelled[0] != '[' || strings.Contains(spelled, "join")) {
		return []nest{own.with("for", "mirror in "+match[1])}
	}
	var found []nest
	blocks := blocksOf(k.value.File)
	for _, at := range quotedText().FindAllStringIndex(spelled, -1) {
		if spelled[at[0]] == '"' {
			inner := nestOf(guardsAt(blocks, k.value.Start+at[0])[len(outer):])
			set := []string{"{% set mirror = " + expression(spelled[at[0]+1:at[1]-1]) + " %}"}
			found = append(found, nest{slices.Concat(own.opening, inner.opening, set), slices.Concat(inner.closing, own.closing)})
		}
	}
	return found
}

// tlsLines returns the lines that give a host its TLS keys. Their loops may use any name, so the host has its own.
func (h *Hosts) tlsLines(host, indent string) []string {
	var lines []string
	for _, key := range h.keys {
		var line string
		switch key.name {
		case "insecure_skip_verify":
			line = "skip_verify = " + key.value.Text()
		case "ca_file":
			line = "ca = " + key.value.Text()
		case "cert_file":
			line = "client = " + key.value.Text()
			for _, other := range h.keys {
				if other.name == "key_file" && other.host.Start == key.host.Start {
					line = "client = [[" + key.value.Text() + ", " + other.value.Text() + "]]"
				}
			}
		default:
			continue
		}
		lines = append(lines, nestOf(key.guards()).with("if", expression(key.host.Text())+" == "+host).around(indent+line)...)
	}
	return lines
}

func (h *Hosts) template() []string {
	const hub = "'" + registry.DockerHubAPI + "' if " + registryVariable + " == '" + registry.DockerHub + "' else "
	lines := []string{"{% set server_host = " + hub + registryVariable + " %}"}
	var mirrors, own []string
	for _, key := range h.keys {
		if key.name != "endpoint" {
			continue
		}
		for _, each := range key.endpoints() {
			trust := h.tlsLines("mirror.split('://')[-1].split('/')[0]", "  ")
			mirrors = append(mirrors, each.around(slices.Concat(
				[]string{"", `[host."{{ mirror }}"]`, `  capabilities = ["pull", "resolve"]`},
				nest{}.with("if", "'/' in mirror.split('://')[-1]").around("  override_path = true"), trust,
			)...)...)
			own = append(own, each.with("if", "mirror.split('://')[-1] == "+registryVariable).around("{{ mirror }}")...)
		}
	}
	server := []string{`server = "https://{{ server_host }}"`}
	if h.hasOwnServer { // Inline, such a mirror takes the place of the registry's own address.
		server = []string{
			"{% set own %}" + strings.Join(own, "") + "{% endset %}", `server = "{{ own or 'https://' ~ server_host }}"`,
		}
	}
	if h.hasWildcard {
		server = nest{}.with("if", registryVariable+" != '*'").around(server...)
	}
	// Most of 1.x drops a file that has no host table.
	return slices.Concat(lines, server, h.tlsLines("server_host", ""), []string{"", "[host]"}, mirrors)
}

// registries returns the expression for the list of registries, and the text that it needs in a variable, if any.
func (h *Hosts) registries() (list, names string) {
	var lists, texts []string
	isSimple := true
	for _, key := range h.keys {
		own, name := nestOf(key.guards()), expression(key.host.Text())
		texts = append(texts, strings.Join(own.around(key.host.Text()+" "), ""))
		switch loop := simpleLoop().FindStringSubmatch(strings.Join(own.opening, "")); {
		case len(own.opening) == 0:
			lists = append(lists, "["+name+"]")
		case loop != nil && loop[1] == name:
			lists = append(lists, loop[2]+" | list")
		default:
			isSimple = false
		}
	}
	switch lists = slices.Compact(lists); {
	case isSimple && len(lists) == 1:
		return lists[0], ""
	case isSimple:
		return "(" + strings.Join(lists, " + ") + ") | unique", ""
	}
	return "hosts_registries.split() | unique", strings.Join(slices.Compact(texts), "")
}

// tasks returns a template for the hosts files, and the tasks that render it for each registry.
func (h *Hosts) tasks(way idiom, dir string) ([]Edit, error) {
	for _, key := range h.keys {
		if key.host.IsZero() || key.value.IsZero() {
			return nil, RefusalError("the mirrors and TLS keys that " + key.step.String() + " writes are not plain text")
		}
	}
	folder := registryVariable
	if h.hasWildcard {
		folder += " | replace('*', '" + registry.DefaultFolder + "')"
	}
	folder = dir + "/{{ " + folder + " }}"
	list, names := h.registries()
	loop := []string{`loop: "{{ ` + list + ` }}"`, "loop_control:", "  loop_var: " + registryVariable}
	if names != "" {
		loop = append(loop, "vars:", "  hosts_registries: >-", "    "+names)
	}
	var edits []Edit
	module, content := "copy:", append([]string{"  content: |"}, indented("    ", h.template()...)...)
	config := h.keys[0].value.File
	name := path.Join(path.Dir(config.Name), "hosts.toml.j2")
	from := sourceKey().FindStringSubmatch(way.task.Text())
	if from != nil && config.Name != way.at.File.Name && !h.Exists(name) {
		module, content = "template:", []string{"  src: " + from[1] + path.Base(name)}
		edits = append(edits, insertion(&source.File{Name: name}, 0, strings.Join(append(h.template(), ""), newlineOf(config))))
	}
	return append(edits, insertLines(way.at.File, way.at.Start, slices.Concat(
		way.task.task("Create a hosts folder for each registry", "file:",
			append([]string{`  path: "` + folder + `"`, "  state: directory", `  mode: "0755"`}, loop...)...),
		way.task.task("Write each registry's hosts file", module,
			slices.Concat(content, []string{`  dest: "` + folder + `/hosts.toml"`, `  mode: "0644"`}, loop)...),
	))), nil
}
