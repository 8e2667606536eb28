package project

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"ctrdlint/lint"
	"ctrdlint/merge/source"
)

func TestVersion1FilesOpenWhole(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/version1.txtar")
	must(t, err)
	repo := files{}
	for _, file := range archive.Files {
		repo[file.Name] = string(file.Data)
	}
	found := load(t, repo.write(t), Options{})
	var described []string
	for _, target := range found.Targets {
		var text strings.Builder
		fmt.Fprintln(&text, target.Name, target.Releases, target.Pin, target.rootFile(), target.Kubernetes, target.Kernel,
			target.Complete, target.Provided, target.Manifests[0].Name)
		for _, handler := range target.RequiredHandlers {
			fmt.Fprintf(&text, "%s; ", handler.Name)
		}
		for _, expected := range target.Expected {
			fmt.Fprintf(&text, "%s=%v; ", expected.Key, expected.Data)
		}
		described = append(described, text.String())
	}
	equal(t, described, []string{
		"gpu [2.1.4 2.3.4] Dockerfile:1 /etc/containerd/config.toml 1.33 5.15 true [/opt/kata] k8s/class.yaml\n" +
			`runc; nvidia; runtimes."*".options.SystemdCgroup=true; oom_score=-999; `,
		"k0s [1.7.27] .ctrdlint.toml:2 /etc/k0s/containerd.toml 1.34 5.15 false [/opt/kata] k8s/class.yaml\n" +
			`runc; runtimes."*".options.SystemdCgroup=true; `,
	})
	equal(t, found.Targets[0].Manifests[0] == found.Targets[1].Manifests[0], true)
	equal(t, found.scopes[0].excludes(found.ws.abs("docs/example/config.toml")), true)

	checked, err := found.Check(everyFile)
	must(t, err)
	equal(t, fileNames(checked.Findings), []string{"base/etc/containerd/config.toml", "gpu/etc/containerd/conf.d/99-nvidia.toml"})
	equal(t, fileNames(checked.BySettings), []string{"k0s.toml"})
	equal(t, fileNames(checked.ByBaseline), []string{"mirror.conf"})
	equal(t, checked.Findings[0].Severity, lint.Error)
	equal(t, checked.Findings[0].Releases, []string{"2.1.4", "2.3.4"})
	equal(t, checked.Findings[0].Message, "loaded [owner: image build]")
	equal(t, checked.Findings[1].Message, "loaded [owner: GPU operator]")
}

func TestBadSettingsNameTheirLine(t *testing.T) {
	const target = "[[target]]\nname = \"a\"\n"
	for _, c := range []struct{ settings, want string }{
		{"\ncontainrd = \"2.1\"", `:2: unknown key "containrd"; did you mean "containerd"?`},
		{target + "layer = []", `:3: unknown key "layer"; did you mean "layers"?`},
		{"containerd_pin = { file = \"x\", regex = \"y\" }", `:1: unknown key "regex"; the known ones are file, pattern`},
		{"containerd = [1.7]", ":1: containerd must be a string, not a float: put it in quotes"},
		{"[target]", ":1: target must be an array, not a table: write [[target]]"},
		{"version = 2\nfuture = 1", ":1: this ctrdlint reads format version 1, not 2"},
		{"containerd = ", ":1: "},
		{"containerd = \"9x\"", `:1: unknown containerd release "9x"`},
		{"kubernetes = \"new\"", ":1: unknown Kubernetes version"},
		{"provided = \"opt\"", `:1: "opt" must be an absolute path`},
		{"exclude = \"[\"", `:1: "[" is not a valid glob`},
		{"manifests = \"*.yaml\"", `:1: manifests: no file matches "*.yaml"`},
		{"expect = { \"a..b\" = 1 }", `:1: "a..b" is not a key`},
		{"containerd_pin = { file = \"config.toml\", pattern = \"(\" }", ":1: containerd_pin: error parsing regexp"},
		{"containerd_pin = { file = \"config.toml\", pattern = \"plugins\" }", `:1: containerd_pin: config.toml:2: unknown containerd release "plugins"`},
		{"[[target]]", ":1: a target needs a name"},
		{target, ":1: target \"a\" needs `path`"},
		{target + "path = \".\"\n" + target, `:5: there is already a target named "a"`},
		{target + "layers = \"gone\"", `:3: layer of target "a": gone: no such file`},
		{target + "layers = \"..\"", ":3: layer of target \"a\": ..: lies outside the repository"},
		{target + "layers = \".\"", `:1: nothing to check: target "a" has no /etc/containerd/config.toml`},
		{target + "files = { \"config.toml\" = \"/etc/containerd/config.toml\" }", `:3: "config.toml" is not an absolute path on the node`},
		{target + "path = \".\"\nwithout = \"/x\"", `:4: target "a" has no file at the node path /x`},
		{"[[ignore]]\nrule = \"every-file\"", ":1: an ignore needs a `rule` and a `reason`"},
		{"[[ignore]]\nrule = \"every-fil\"\nreason = \"x\"", `:1: unknown rule "every-fil"; did you mean "every-file"?`},
		{"[severity]\nevery-file = \"warnign\"", `:2: unknown severity "warnign"; did you mean "warning"?`},
	} {
		found, err := Load(files{SettingsFile: c.settings, "config.toml": criConfig}.write(t), nil, Options{})
		if err == nil {
			_, err = found.Check(everyFile)
		}
		if err == nil || !strings.HasPrefix(err.Error(), SettingsFile+c.want) {
			t.Errorf("%q: got %v, want %s", c.settings, err, c.want)
		}
	}
}

func TestSettingsHoldTenThousandTargets(t *testing.T) {
	var text strings.Builder
	for i := range 10_000 {
		fmt.Fprintf(&text, "[[target]]\nname = \"t%d\"\nlayers = [\"a\", \"b\"]\n", i)
	}
	ws := files{SettingsFile: text.String(), "a/etc/containerd/config.toml": criConfig, "b/x": ""}.write(t)
	equal(t, load(t, ws, Options{Targets: []string{"t9999"}}).Targets[0].Name, "t9999")
}

func TestSettingsAsEditorsSaveThem(t *testing.T) {
	const text = "containerd = \"2.1.4\"\r\n"
	for _, saved := range []string{"\ufeff" + text, "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00"} {
		found := load(t, files{SettingsFile: saved, "config.toml": criConfig}.write(t), Options{})
		equal(t, fmt.Sprint(found.Targets[0].Releases), "[2.1.4]")
	}
}

func TestBaselineAcceptsNoMoreAndNoWorse(t *testing.T) {
	file := &source.File{Name: "config.toml", Data: []byte("a\nb\n")}
	at := func(line int, severity lint.Severity) lint.Finding {
		return lint.Finding{Rule: "r", Subject: "s", Severity: severity, Span: file.Line(line), Targets: []string{"gpu"}}
	}
	ws := files{}.write(t)
	b := &baseline{ws: ws, path: ws.abs(defaultBaseline), settings: &settings{whole: true}}
	b.settings.Targets = []targetSettings{{Name: "gpu"}, {Name: "cpu"}}
	elsewhere := at(1, lint.Warning)
	elsewhere.Targets = []string{"cpu", "gpu"}
	b.record([]lint.Finding{at(1, lint.Warning), at(1, lint.Warning)})
	must(t, b.write())
	must(t, b.read(ws.dir))
	for _, c := range []struct {
		findings []lint.Finding
		fresh    int
	}{
		{[]lint.Finding{at(2, lint.Warning), at(2, lint.Note)}, 0},
		{[]lint.Finding{at(1, lint.Warning), at(2, lint.Warning)}, 1},
		{[]lint.Finding{at(1, lint.Error)}, 1},
		{[]lint.Finding{elsewhere}, 1},
	} {
		fresh, _, _ := b.split(c.findings)
		equal(t, len(fresh), c.fresh)
	}
}

func FuzzDecodeSettings(f *testing.F) {
	f.Add("version = 1\n[[target]]\nname = \"a\"\nlayers = \"b\"\nexpect.a.\"*\" = [1]\n[owners]\nx = [\"y\"]")
	f.Add("target = [{ files = { a = 1 } }, 2]")
	f.Add("\xff\xfea")
	f.Fuzz(func(t *testing.T, text string) {
		_, err := decode(&source.File{Name: SettingsFile, Data: []byte(text)}, &settingsFile{})
		if err != nil && !strings.HasPrefix(err.Error(), SettingsFile) {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
