package edits

import (
	"fmt"
	"strings"
	"testing"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/assemble/shell"
	"ctrdlint/internal/text"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/release"
	"ctrdlint/merge/source"
)

const (
	generate = "containerd config default >config.toml\n"
	oldPause = `sed -i 's|sandbox_image = ".*"|sandbox_image = "r/pause"|' config.toml` + "\n"
	newPause = `sed -i "s|sandbox = '.*'|sandbox = 'r/pause'|" config.toml` + "\n"
	systemd  = "sed -i 's/SystemdCgroup = false/SystemdCgroup = true/' config.toml\n"
)

func replay(script, version string) *plan.Machine {
	rel, _ := release.Parse(version)
	recipe := text.OfFile(&source.File{Name: "run.sh", Data: []byte(script)})
	run := func(node *plan.Machine) { shell.New(node, shell.Options{Dir: "/etc/containerd"}).Run(recipe) }
	return plan.Replay(&plan.Repo{}, plan.Plan{Run: run}, plan.Inputs{Release: rel})
}

func check(t *testing.T, script, version string) string {
	t.Helper()
	node := replay(script, version)
	target := &lint.Target{Node: merge.Node{FS: plan.Tree{Stack: node.Stack(), Node: node}}}
	result, err := merge.Simulate(target.Node, node.Release())
	if err != nil {
		t.Fatal(err)
	}
	verdict, err := lint.Check(target, result, Rules())
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, f := range verdict.Findings {
		lines = append(lines, fmt.Sprintf("%s: %s: %s: %s\n%s", f.Span, f.Severity, f.Rule, f.Message, f.Help))
	}
	return strings.Join(lines, "\n")
}

func TestFindings(t *testing.T) {
	oldLines := release.Lines()[0].String() + ", " + release.Lines()[1].String()
	for name, test := range map[string]struct{ script, want string }{
		"renamed key": {generate + oldPause, "run.sh:2: warning: edit-matches-nothing: `sandbox_image = \".*\"` matches no line " +
			"of the config, so this edit does nothing; it matches on containerd " + oldLines +
			"\nthe nearest line is `sandbox = 'registry.k8s.io/pause:3.10.1'`"},
		"typo in a pipe": {
			`containerd config default | sed 's/\(SystemdCgrup\) = .*/\1 = true/' | tee config.toml`,
			"run.sh:1: warning: edit-matches-nothing: `\\(SystemdCgrup\\) = .*` matches no line of the config, so this edit does nothing" +
				"\nthe nearest line is `SystemdCgroup = false`",
		},
		"typo in a range": {
			generate + `sed -i '/runc.options/,/^$/s/SystemdCgrup = .*/SystemdCgroup = true/' config.toml`,
			"run.sh:2: warning: edit-matches-nothing: `SystemdCgrup = .*` matches no line of the config, so this edit does nothing" +
				"\nthe nearest line is `SystemdCgroup = false`",
		},
		"old header": {
			generate + `sed -i '/"io.containerd.grpc.v1.cri".registry]/{n;s/""/"d"/}' config.toml`,
			"run.sh:2: warning: edit-matches-nothing: `\"io.containerd.grpc.v1.cri\".registry]` matches no line of the config, " +
				"so this edit does nothing; it matches on containerd " + oldLines +
				"\nthe nearest line is `[plugins.'io.containerd.cri.v1.images'.registry]`",
		},
		"assumed start": {oldPause, "run.sh:1: note: edit-matches-nothing: `sandbox_image = \".*\"` matches no line " +
			"of the config, so this edit does nothing; it matches on containerd " + oldLines +
			"\nthe nearest line is `sandbox = 'registry.k8s.io/pause:3.10.1'`"},
		"typo on an assumed start": {
			strings.Replace(systemd, "Cgroup", "Cgrup", 1),
			"run.sh:1: warning: edit-matches-nothing: `SystemdCgrup = false` matches no line of the config, " +
				"so this edit does nothing\ndid you mean SystemdCgroup?",
		},
		"longer key": {
			generate + `sed -i "s|config_path = .*|config_path = 'd'|" config.toml`,
			"run.sh:2: warning: edit-matches-too-much: `config_path = .*` also changes plugin_config_path: " +
				"`plugin_config_path = '/etc/nri/conf.d'` becomes `plugin_config_path = 'd'`" +
				"\nanchor the pattern at the start of the key, and end the name with ` =`",
		},
		"bare value": {
			generate + `sed -i '/runc.options/,/^$/s/false/true/' config.toml`,
			"run.sh:2: warning: edit-matches-too-much: `false` also changes NoNewKeyring, SystemdCgroup: " +
				"`NoNewKeyring = false` becomes `NoNewKeyring = true`\nname the key in the pattern",
		},
		"generated twice": {
			generate + systemd + generate,
			"run.sh:3: warning: file-overwritten: this step replaces /etc/containerd/config.toml, and the node loses what an " +
				"earlier step set there: SystemdCgroup\nrun this step first, append to the file, or remove one of the two",
		},
		"may exclude each other": {
			"which apt && echo 'oom_score = 1' >config.toml\nwhich dnf && echo 'temp = \"t\"' >config.toml",
			"run.sh:2: note: file-overwritten: this step replaces /etc/containerd/config.toml, and the node loses what an " +
				"earlier step set there: oom_score\nrun this step first, append to the file, or remove one of the two",
		},
	} {
		if got := check(t, test.script, "2.2.10"); got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, test.want)
		}
	}
}

func TestQuiet(t *testing.T) {
	for name, script := range map[string]string{
		"twins":               generate + oldPause + newPause,
		"repeated":            generate + systemd + systemd,
		"done at the address": generate + systemd + "sed -i '/SystemdCgroup/s/false/true/' config.toml",
		"in effect":           generate + `sed -i 's/disabled_plugins = \["cri"\]/disabled_plugins = []/' config.toml`,
		"old name in effect":  generate + `sed -i 's/k8s.gcr.io/registry.k8s.io/' config.toml`,
		"nothing to remove":   generate + `sed -i -e '/systemd_cgroup/d' -e 's/^disabled_plugins.*cri/#&/' config.toml`,
		"another file":        generate + "printf 'a\\nb\\nc\\n' >/etc/x; sed -i 's/d = 1/d = 2/' /etc/x",
		"unknown line":        "printf 'version = 2\\n%s\\n' \"$MORE\" >config.toml\n" + systemd,
		"packaged config":     `sed -i 's/"cri"//' config.toml`,
		"by way of a copy":    generate + systemd + "sed 's/oom_score = 0/oom_score = 1/' config.toml >t; mv t config.toml",
		"set again":           generate + systemd + generate + systemd,
		"nothing lost":        generate + generate,
		"one path for many":   generate + "sed -i 's|/run/containerd|/r|' config.toml",
	} {
		for _, version := range []string{"1.7", "2.2"} {
			if got := check(t, script, version); got != "" {
				t.Errorf("%s on %s: %s", name, version, got)
			}
		}
	}
}

func TestExamples(t *testing.T) {
	for _, rule := range Rules() {
		if got := check(t, generate+rule.Avoid, "2.2"); !strings.Contains(got, rule.ID) {
			t.Errorf("%s does not report what it says to avoid: %s", rule.ID, got)
		}
		if got := check(t, generate+rule.Prefer, "2.2"); got != "" {
			t.Errorf("%s reports what it prefers: %s", rule.ID, got)
		}
	}
}

func TestMisses(t *testing.T) {
	for version, want := range map[string]int{"1.7": 1, "2.1.4": 1, "2.1.5": 0} {
		if got := Misses(replay(generate+systemd+newPause, version)); got != want {
			t.Errorf("%d edits miss on %s, want %d", got, version, want)
		}
	}
}

func TestABareStartHasNoSayOnAnEditOfOneValue(t *testing.T) {
	for script, want := range map[string]int{
		systemd: 0, oldPause: 1, strings.Replace(oldPause, "|sandbox_image = \"r", "|sandbox_img = \"r", 1): 0,
		"sed -i '/runc.options/a SystemdCgroup = true' config.toml": 1,
	} {
		if got := len(plan.Explore(replay(script, "1.7"), 10)[1].Edits); got != want {
			t.Errorf("%s: the bare variant has %d edits, want %d", script, got, want)
		}
	}
}
