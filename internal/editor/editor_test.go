package editor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"ctrdlint/internal/discover"
	"ctrdlint/internal/engine"
	"ctrdlint/internal/snapshot"
	"ctrdlint/internal/testing/fixture"
	"ctrdlint/merge/source"
	"ctrdlint/rules"
)

// caret marks the cursor in a file.
const caret = "‸"

const (
	root     = "etc/containerd/config.toml"
	first    = "etc/containerd/conf.d/a.toml"
	second   = "etc/containerd/conf.d/b.toml"
	imports  = "version = 2\nimports = [\"/etc/containerd/conf.d/*.toml\"]\n"
	oldCRI   = "[plugins.\"io.containerd.grpc.v1.cri\"]\n"
	template = "roles/containerd/templates/config.toml.j2"
	defaults = "roles/containerd/defaults/main.yml"
)

// analyze checks some files on a release, and returns the cursor that one of them marks.
func analyze(t *testing.T, release string, files fixture.Files) (*Analysis, source.Span) {
	t.Helper()
	var cursor source.Span
	contents := map[string][]byte{}
	for name, text := range files {
		contents[name] = []byte(strings.Replace(text, caret, "", 1))
		if at := strings.Index(text, caret); at >= 0 {
			cursor = source.Span{File: &source.File{Name: name, Data: contents[name]}, Start: at, End: at}
		}
	}
	options := engine.Options{Rules: rules.All(), Options: discover.Options{Releases: strings.Fields(release)}}
	analysis, err := Analyze(t.Context(), snapshot.InMemory(contents), options)
	fixture.Must(t, err)
	return analysis, cursor
}

func role(text, variables string) fixture.Files {
	return fixture.Files{
		template: text, defaults: variables,
		"roles/containerd/tasks/main.yml": "- template: {src: config.toml.j2, dest: /etc/containerd/config.toml}\n",
	}
}

func places(diagnostics []Diagnostic) []string {
	var all []string
	for _, each := range diagnostics {
		all = append(all, each.Span.String()+" "+each.Rule)
	}
	slices.Sort(all)
	return all
}

func TestPositionsCountUTF16(t *testing.T) {
	file := &source.File{Data: []byte("a\r\né😀x = 1\n")}
	for position, offset := range map[Position]int{{0, 0}: 0, {0, 1}: 1, {1, 1}: 5, {1, 3}: 9, {2, 0}: 15} {
		at := At(file, position)
		fixture.Equal(t, at.Start, offset)
		fixture.Equal(t, RangeOf(at).End, position)
	}
	for position, offset := range map[Position]int{{0, 9}: 1, {7, 7}: 15, {-1, -1}: 0, {1, 2}: 9} {
		fixture.Equal(t, At(file, position).Start, offset)
	}
}

func TestCompletion(t *testing.T) {
	const runtimes = `[plugins."io.containerd.grpc.v1.cri".containerd.runtimes`
	const v3 = "version = 3\n[plugins.\"io.containerd.cri.v1.runtime\".cni]\n"
	for _, each := range []struct {
		name, release, file, text string
		// line is what the cursor's line becomes with one of the completions, and lacks a label that none has.
		line, lacks string
	}{
		{"key", "2.2", root, v3 + "  bin_‸", "  bin_dirs = ", "sandbox_image"},
		{"key of an older release", "1.7", root, "version = 2\n[plugins.\"io.containerd.grpc.v1.cri\".cni]\n‸", "bin_dir = ", "bin_dirs"},
		{"key that is set below", "2.2", root, v3 + "‸\nconf_dir = \"a\"", "ip_pref = ", "conf_dir"},
		{"key that is set in the next table", "2.2", root, v3 + "‸\n[debug]\nconf_dir = \"a\"", "conf_dir = ", ""},
		{"key before its value", "2.2", root, v3 + "ip‸ = \"a\"", "ip_pref = \"a\"", ""},
		{"key at the top", "2.2", root, "version = 3\n‸", "root = ", "plugins"},
		{"dotted key", "2.2", root, "version = 3\nlevel = 1\ndebug.l‸", "debug.level = ", "root"},
		{"key of a list's item", "2.2", root, "version = 3\n[[plugins.\"io.containerd.transfer.v1.local\".unpack_config]]\n‸", "differ = ", ""},
		{"key under a header of another version", "2.2", root, "version = 2\n[plugins.\"io.containerd.cri.v1.runtime\"]\n‸", "enable_cdi = ", ""},
		{"option of runc", "1.7", root, "version = 2\n" + runtimes + ".gpu.options]\nS‸", "SystemdCgroup = ", "*"},
		{"table", "2.2", root, "version = 3\n[plugins.\"io.c‸\"]", `[plugins."io.containerd.cri.v1.images"]`, `"io.containerd.grpc.v1.version"`},
		{"table in single quotes", "2.2", root, "version = 3\n[plugins.'‸", `[plugins.'io.containerd.cri.v1.images'`, ""},
		{"table of the file's version", "2.2", root, "version = 2\n[plugins.‸", `[plugins."io.containerd.grpc.v1.cri"`, `"io.containerd.cri.v1.runtime"`},
		{"table, not key", "2.2", root, "version = 3\n[‸]", "[debug]", "root"},
		{"runtime", "1.7", root, "version = 2\n" + runtimes + ".‸", runtimes + ".runc", ""},
		{"boolean", "2.2", root, v3 + "setup_serially = t‸", "setup_serially = true", ""},
		{"listed value", "2.2", root, v3 + "ip_pref = \"‸\"", `ip_pref = "ipv6"`, ""},
		{"default", "2.2", root, v3 + "conf_dir = ‸", `conf_dir = "/etc/cni/net.d"`, ""},
		{"default of a list", "2.2", root, v3 + "bin_dirs = ‸", `bin_dirs = ["/opt/cni/bin"]`, ""},
		{"snapshotter of the release", "1.7", root, "version = 2\n" + oldCRI + "containerd.snapshotter = ‸", `containerd.snapshotter = "aufs"`, `"erofs"`},
		{"whole list", "2.2", root, "version = 3\nrequired_plugins = ‸", `required_plugins = ["io.containerd.grpc.v1.cri"]`, ""},
		{"item", "2.2", "certs.d/a/hosts.toml", "[host.\"https://b\"]\ncapabilities = [\"pull\", \"r‸", `capabilities = ["pull", "resolve"`, ""},
		{"top of hosts.toml", "2.2", "certs.d/a/hosts.toml", "‸", "server = ", "root"},
		{"template", "2.2", "config.toml.j2", "version = 2\n{% for r in all %}\n" + runtimes + ".{{ r.name }}]\n  ‸\n{% endfor %}", "  runtime_type = ", ""},
		{"script", "2.2", "install.sh", "cat >/etc/containerd/config.toml <<EOF\n" + v3 + "‸\nEOF\n", "conf_dir = ", ""},
		{"top of a script's file", "2.2", "install.sh", "cat >/etc/containerd/config.toml <<EOF\nversion = 3\n‸\nEOF\n", "root = ", ""},
		{"first header of a script's file", "2.2", "install.sh", "cat >/etc/containerd/config.toml <<EOF\n[plugins.‸\nEOF\n", `[plugins."io.containerd.cri.v1.images"`, ""},
		{"after the script's file", "2.2", "install.sh", "cat >/etc/containerd/config.toml <<EOF\n" + v3 + "EOF\n‸", "", ""},
		{"after a file in YAML", "2.2", "a.yml", "path: /etc/containerd/config.toml\ncontent: |\n  [debug]\nmode: 1\n‸", "", ""},
		{"comment", "2.2", root, v3 + "setup_serially = true # ‸", "", ""},
		{"tag of a template", "2.2", root, v3 + "{%‸", "", ""},
		{"unknown table", "2.2", root, "version = 3\n[nothing]\n‸", "", ""},
		{"unknown key", "2.2", root, v3 + "nothing = ‸", "", ""},
		{"another program's file", "2.2", "Cargo.toml", "[debug]\n‸", "", ""},
	} {
		t.Run(each.name, func(t *testing.T) {
			analysis, cursor := analyze(t, each.release, fixture.Files{each.file: each.text})
			line := cursor.File.Line(cursor.Line())
			var lines []string
			for _, found := range analysis.Complete(cursor) {
				data := string(cursor.File.Data)
				lines = append(lines, data[line.Start:found.Replaces.Start]+found.Text+data[found.Replaces.End:line.End])
				if found.Label == each.lacks {
					t.Errorf("offers %s", found.Label)
				}
			}
			if each.line == "" && len(lines) > 0 || each.line != "" && !slices.Contains(lines, each.line) {
				t.Errorf("want %q among %q", each.line, lines)
			}
		})
	}
}

func TestCompletionKnowsTheNode(t *testing.T) {
	files := fixture.Files{
		root: imports + "[proxy_plugins.soci]\ntype = \"snapshot\"\naddress = \"/a\"\n" +
			"[plugins.\"io.containerd.grpc.v1.cri\".containerd.runtimes.gpu]\nruntime_type = \"io.containerd.runc.v2\"\n",
	}
	for text, want := range map[string]string{
		"[plugins.\"io.containerd.grpc.v1.cri\".containerd]\ndefault_runtime_name = ‸": `"gpu"`,
		"[plugins.\"io.containerd.grpc.v1.cri\".containerd]\nsnapshotter = ‸":          `"soci"`,
		"[plugins.\"io.containerd.grpc.v1.cri\".‸":                                     "cni", // The node's version is 2.
		"[plugins.\"io.containerd.grpc.v1.cri\".registry.‸":                            "mirrors, deprecated",
	} {
		files[first] = text
		analysis, cursor := analyze(t, "2.2", files)
		if !slices.ContainsFunc(analysis.Complete(cursor), func(c Completion) bool {
			return c.Label == want && !c.IsDeprecated || c.Label+", deprecated" == want && c.IsDeprecated
		}) {
			t.Errorf("%s: nothing offers %s", text, want)
		}
	}
}

func TestANewFileHasTheReleaseOfTheRepository(t *testing.T) {
	analysis, _ := analyze(t, "", fixture.Files{root: imports, ".ctrdlint.toml": "containerd = [\"1.7.20\"]\n"})
	fixture.Equal(t, analysis.releaseOf("new.toml").String(), "1.7.20")
}

func TestHoverAndDefinition(t *testing.T) {
	const conditional = "version = 2\nroot = \"{{ data }}\"\n{% if debug %}\noom_score = 5\n{% endif %}\n"
	const variables = "debug: false\ndata: /data\n"
	for _, each := range []struct {
		name  string
		files fixture.Files
		// key is the end of the card's name, and state the start of the only state.
		key, state, definition string
	}{
		{"in effect", fixture.Files{root: imports + "ro‸ot = \"/a\"\n"}, "root", `containerd 1.7.27|in effect|"/a", written at`, ""},
		{
			"overridden",
			fixture.Files{root: imports + "ro‸ot = \"/a\"\n", first: "\nroot = \"/b\"\n"},
			"root", `containerd 1.7.27|overridden (conf.d/a.toml:2)`, first + ":2",
		},
		{
			"table replaced",
			fixture.Files{root: imports, first: oldCRI + "‸sandbox_image = \"a\"\n", second: "\n" + oldCRI + "enable_cdi = true\n"},
			"sandbox_image", "containerd 1.7.27|plugin table replaced", second + ":2",
		},
		{"misspelt", fixture.Files{root: imports + oldCRI + "sandbox_imag‸ = \"a\"\n"}, "sandbox_image", "containerd 1.7.27|unknown key", ""},
		{"inline table", fixture.Files{root: imports + "debug = { level = \"info\", for‸mat = \"json\" }\n"}, "format", "containerd 1.7.27|in effect", ""},
		{"secret", fixture.Files{root: imports + oldCRI + "registry.configs.a.auth.pass‸word = \"hunter2hunter2\"\n"}, "password", "containerd 1.7.27|in effect", ""},
		{"header", fixture.Files{root: imports + "[de‸bug]\nlevel = \"info\"\n"}, "debug", "", ""},
		{"broken file", fixture.Files{root: imports + "[debug]\nle‸vel = \n"}, "level", "", ""},
		{"hosts file", fixture.Files{"certs.d/a/hosts.toml": "[host.\"https://b\"]\nskip_‸verify = true\n"}, "skip_verify", "", ""},
		{"mirror", fixture.Files{"certs.d/a/hosts.toml": "[ho‸st.\"https://b\"]\n"}, "host.*", "", ""},
		{"template", role(strings.Replace(conditional, "root", "r‸oot", 1), variables), "root", `containerd 1.7.27|in effect|"/data"`, defaults + ":2"},
		{"variable", role(conditional, strings.Replace(variables, "data", "d‸ata", 1)), "root", `containerd 1.7.27|in effect|"/data"`, ""},
		{"unknown value", role(strings.Replace(conditional, "root", "r‸oot", 1), "debug: false\n"), "root", `containerd 1.7.27|in effect, with an unknown value|"<unknown: data>"`, ""},
		{"branch that is off", role(strings.Replace(conditional, "oom", "o‸om", 1), variables), "oom_score", "containerd 1.7.27, when debug", ""},
		{"comment", fixture.Files{root: imports + "# ‸\n"}, "", "", ""},
		{"another program's file", fixture.Files{"Cargo.toml": "[debug]\nle‸vel = 1\n"}, "", "", ""},
	} {
		t.Run(each.name, func(t *testing.T) {
			analysis, cursor := analyze(t, "1.7.27", each.files)
			hover, ok := analysis.Hover(cursor)
			if ok != (each.key != "") || ok && !strings.HasSuffix(hover.Card.Name, each.key) {
				t.Fatalf("%+v", hover)
			}
			var states, definitions []string
			for _, state := range hover.States {
				states = append(states, state.Where+"|"+state.Fate+"|"+state.Value)
			}
			got := strings.Join(states, "\n")
			if !strings.HasPrefix(got, each.state) || len(states) != min(len(each.state), 1) || strings.Contains(got, "hunter2") {
				t.Errorf("got %q, want %q", got, each.state)
			}
			for _, span := range analysis.Definitions(cursor) {
				definitions = append(definitions, span.String())
			}
			fixture.Equal(t, strings.Join(definitions, " "), each.definition)
		})
	}
}

func TestHoverNamesTheTargetsThatAgreeOnce(t *testing.T) {
	analysis, cursor := analyze(t, "2.2", fixture.Files{
		"shared.toml": "version = 2\nro‸ot = \"/a\"\n",
		".ctrdlint.toml": "[[target]]\nname = \"a\"\nfiles = { \"/etc/containerd/config.toml\" = \"shared.toml\" }\n" +
			"[[target]]\nname = \"b\"\nfiles = { \"/etc/containerd/config.toml\" = \"shared.toml\" }\n",
	})
	hover, _ := analysis.Hover(cursor)
	if len(hover.States) != 1 || !strings.HasPrefix(hover.States[0].Where, "a, b, containerd 2.2") {
		t.Errorf("%+v", hover.States)
	}
}

func TestEachLostLineIsMarkedOnce(t *testing.T) {
	analysis, _ := analyze(t, "1.7.27", fixture.Files{
		root: imports + "oom_scor = 1\n", second: oldCRI,
		first: "[plugins.\"io.containerd.grpc.v1.cri\".containerd.runtimes.gpu]\nruntime_type = \"io.containerd.runc.v2\"\n" +
			"options.BinaryName = \"gpu\"\n",
	})
	var lost []string
	for _, each := range analysis.Diagnostics() {
		for _, line := range each.Lost {
			lost = append(lost, line.Span.String())
		}
	}
	fixture.Equal(t, lost, []string{first + ":2", first + ":3"})
}

func TestFixesAreThoseOfTheLine(t *testing.T) {
	const text = imports + oldCRI + "sandbox_imag = \"a\"\nenable_selinx = true\n"
	for line, want := range map[int][]string{1: nil, 4: {"sandbox_image = \"a\"\n"}, 5: {"enable_selinux = true\n"}} {
		analysis, _ := analyze(t, "1.7.27", fixture.Files{root: text})
		var got []string
		for _, found := range analysis.Fixes((&source.File{Name: root, Data: []byte(text)}).Line(line)) {
			got = append(got, found.Edits[0].Text)
		}
		fixture.Equal(t, got, want)
	}
}

func TestPreviewShowsWhatAWholeCheckDoes(t *testing.T) {
	const text = "version = 2\nstat = \"{{ state }}\"\n{% if debug %}\n[debug]\nlevl = \"debug\"\n{% endif %}\n"
	files := role(text, "debug: false\nstate: /run/a\n")
	files["other/"+root] = "version = 2\nrot = \"/a\"\n" + oldCRI
	before, _ := analyze(t, "1.7.27", files)
	for name, edit := range map[string]fixture.Files{
		"new fault above":      {template: "oom_scor = 1\n" + text},
		"mended":               {template: strings.Replace(text, "stat =", "state =", 1)},
		"mended in the branch": {template: strings.Replace(text, "levl", "level", 1)},
		"comment below":        {template: text + "# end\n"},
		"branch switched on":   {defaults: "debug: true\nstate: /run/a\n"},
	} {
		edited := slices.Collect(maps.Keys(edit))[0]
		preview, ok := before.Preview(t.Context(), edited, map[string][]byte{edited: []byte(edit[edited])})
		later := maps.Clone(files)
		maps.Copy(later, edit)
		after, _ := analyze(t, "1.7.27", later)
		if got, want := places(preview), places(after.Diagnostics()); !ok || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for name, ctx := range map[string]context.Context{"README.md": t.Context(), template: cancelled} {
		if _, ok := before.Preview(ctx, name, nil); ok {
			t.Errorf("there is a preview for %s", name)
		}
	}
}

func TestPreviewReadsAScriptAgain(t *testing.T) {
	const script = "#!/bin/sh\ncat >/etc/containerd/config.toml <<EOF\nversion = 2\noom_score = 1\nEOF\n"
	before, _ := analyze(t, "1.7.27", fixture.Files{"install.sh": script})
	buffers := map[string][]byte{"install.sh": []byte(strings.Replace(script, "oom_score", "oom_scor", 1))}
	preview, _ := before.Preview(t.Context(), "install.sh", buffers)
	fixture.Equal(t, places(preview), []string{"install.sh:4 unknown-key"})
}

func TestEveryPrefixOfAFileGetsAnswers(t *testing.T) {
	const text = "version = 2\n{% if é %}\n[plugins.\"io.containerd.grpc.v1.cri\".cni] # 😀\r\n  bin_dirs = [\"{{ a }}\", '']\n{% endif %}\n[[\"\"]]"
	for end := range text {
		t.Run(fmt.Sprint(end), func(t *testing.T) {
			analysis, cursor := analyze(t, "2.2", role(text[:end]+caret, "a: b\n"))
			analysis.Hover(cursor)
			for _, each := range analysis.Complete(cursor) {
				if each.Replaces.Line() != cursor.Line() || each.Replaces.End > end {
					t.Errorf("%s replaces %v", each.Label, each.Replaces)
				}
			}
			for _, each := range analysis.Diagnostics() {
				if !each.Span.IsZero() && each.Span.End > len(each.Span.File.Data) {
					t.Errorf("%s lies outside its file", each.Message)
				}
			}
		})
	}
}
