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
		"key only in the address": {
			generate + `sed -i '/SystemdCgruop/ s/= false/= true/' config.toml`,
			"run.sh:2: warning: edit-matches-nothing: `SystemdCgruop` matches no line of the config, so this edit does nothing" +
				"\nthe nearest line is `SystemdCgroup = false`",
		},
		"brackets": {
			generate + `sed -i 's/[grpc]x//' config.toml`,
			"run.sh:2: warning: edit-matches-nothing: `[grpc]x` matches no line of the config, so this edit does nothing" +
				"\nin a pattern, `[grpc]` is a character class; put a backslash before each bracket",
		},
		"one folder for two jobs": {
			generate + `sed -i 's|bin_dir = .*|bin_dir = "/b"|' config.toml`,
			"run.sh:2: warning: edit-matches-too-much: `bin_dir = .*` gives the same bin_dir to [plugins.'io.containerd.cri.v1.runtime'.cni], " +
				"[plugins.'io.containerd.image-verifier.v1.bindir']\nlimit the edit to the table that you mean, with a range that starts at its header",
		},
		"no -i": {
			generate + strings.Replace(systemd, " -i", "", 1),
			"run.sh:2: warning: edit-not-saved: this sed prints its result, and leaves /etc/containerd/config.toml as it is" +
				"\nadd -i to edit the file in place",
		},
		"a deletion with no -i": {
			generate + "sed /oom_score/d config.toml",
			"run.sh:2: warning: edit-not-saved: this sed prints its result, and leaves /etc/containerd/config.toml as it is" +
				"\nadd -i to edit the file in place",
		},
		"onto its input": {
			generate + "grep -v x config.toml >config.toml\necho 'oom_score = 1' >>config.toml",
			"run.sh:2: warning: edit-not-saved: the shell empties /etc/containerd/config.toml before this command reads it, " +
				"so all that it held is lost\nuse sed -i, or write to another file and then move that into place",
		},
		"dash": {
			"dash -c 'containerd config default &>config.toml'",
			"run.sh:1: warning: edit-not-saved: /bin/sh is dash here and reads `&>` as `&` and `>`, so nothing goes into " +
				"/etc/containerd/config.toml\nwrite `>` in place of `&>`",
		},
		"quoted here-document": {
			"D=/d\ncat >config.toml <<'E'\nroot = \"${D}\"\nE",
			"run.sh:3: warning: variable-not-expanded: `${D}` goes into the config as it stands, because it is quoted" +
				"\nuse double quotes around it, or take the quotes off the here-document's delimiter",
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
		"a preview":                   generate + strings.Replace(systemd, " -i", "", 1) + systemd,
		"a preview that misses":       generate + "sed s/absent/x/ config.toml",
		"a preview of another file":   generate + "printf 'a\\nb\\nc\\n' >/etc/x; sed s/a/b/ /etc/x",
		"emptied and written anew":    generate + "cat config.toml >config.toml\n" + generate,
		"a variable in a comment":     "D=/d; echo '# $D' >config.toml",
		"a variable that is replaced": `D=/d; echo 'root = "$D"' >config.toml; sed -i "s|\$D|$D|" config.toml`,
		"one bin_dir":                 generate + `sed -i '/cni\]/,/^$/s|bin_dir = .*|bin_dir = "/b"|' config.toml`,
		"a key that tables may share": generate + `sed -i 's/uid = 0/uid = 1/' config.toml`,
		"one for each release":        generate + oldPause + newPause,
		"repeated":                    generate + systemd + systemd,
		"done at the address":         generate + systemd + "sed -i '/SystemdCgroup/s/false/true/' config.toml",
		"in effect":                   generate + `sed -i 's/disabled_plugins = \["cri"\]/disabled_plugins = []/' config.toml`,
		"old name in effect":          generate + `sed -i 's/k8s.gcr.io/registry.k8s.io/' config.toml`,
		"nothing to remove":           generate + `sed -i -e '/systemd_cgroup/d' -e 's/^disabled_plugins.*cri/#&/' config.toml`,
		"another file":                generate + "printf 'a\\nb\\nc\\n' >/etc/x; sed -i 's/d = 1/d = 2/' /etc/x",
		"unknown line":                "printf 'version = 2\\n%s\\n' \"$MORE\" >config.toml\n" + systemd,
		"packaged config":             `sed -i 's/"cri"//' config.toml`,
		"by way of a copy":            generate + systemd + "sed 's/oom_score = 0/oom_score = 1/' config.toml >t; mv t config.toml",
		"set again":                   generate + systemd + generate + systemd,
		"nothing lost":                generate + generate,
		"one path for many":           generate + "sed -i 's|/run/containerd|/r|' config.toml",
	} {
		for _, version := range []string{"1.7", "2.2"} {
			if got := check(t, script, version); got != "" {
				t.Errorf("%s on %s: %s", name, version, got)
			}
		}
	}
}

func TestHelpNeverOffersTheOldCgroupSwitch(t *testing.T) {
	got := check(t, generate+"sed -i '/SystemdCgrop/s/false/true/' config.toml", "1.7")
	if !strings.HasSuffix(got, "the nearest line is `SystemdCgroup = false`") {
		t.Errorf("got %s", got)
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
