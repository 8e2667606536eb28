package shell

import (
	"strings"
	"testing"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/merge/release"
	"ctrdlint/merge/source"
)

const runtimeTable = `[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.vm]`

func TestOtherEditorsAndPlaces(t *testing.T) {
	const patch = "--- a/etc/containerd/config.toml\n+++ b/etc/containerd/config.toml\n"
	for name, test := range map[string]struct{ script, want string }{
		"python only reads": {"echo a >CFG\npython3 -c \"import toml; toml.load('CFG')\"", "a"},
		"perl as sed":       {"echo a=1 >CFG\nperl -pi -e 's/(a)=1/$1=2/' CFG", "a=2"},
		"perl of its own":   {"echo a >CFG\nperl -pi -e 's/(?<=a)/b/' CFG", "perl writes it, and ctrdlint does not model that"},
		"patch":             {"echo a >CFG\npatch -d / -p1 <<E\n" + patch + "E", "patch writes it, and ctrdlint does not model that"},
		"dd":                {"echo a | dd of=CFG status=none", "a"},
		"line number":       {"printf 'a\\nb\\n' >CFG\nsed -i $(grep -n b CFG | cut -d: -f1)d CFG", "a"},
		"helper":            {"echo a >CFG\nretry 3 sed -i s/a/b/ CFG", "b"},
		"vagrant":           {"echo a >CFG\nvagrant ssh n -c 'echo b >>CFG'", "a b"},
		"sshpass":           {"echo a >CFG\nsshpass -p x ssh n 'echo b >>CFG'", "a b"},
		"image's default":   {"docker run --rm node containerd config default >CFG", "DEFAULT"},
		"waiting loop":      {"while [ 1 ]; do [ -e CFG ] || echo a >CFG; done", "a\nnone when `-e /etc/containerd/config.toml` is true"},
		"path of its own":   {"cat >~/c.toml <<E\nversion = 2\n" + runtimeTable + "\nE", "version = 2 " + runtimeTable},
		"on the input":      {"containerd --root /r --config /dev/stdin <<E\nversion = 2\n" + runtimeTable + "\nE", "version = 2 " + runtimeTable},
		"starts itself":     {"if [ -e /run.sh ]; then bash /run.sh; exit; fi\necho a >CFG", "a"},
		"root's shell":      {"sudo -i <<E\necho a >CFG\nE\nsudo su - <<E\necho b >>CFG\nE", "a b"},
		"sed with no file": {
			"echo a >CFG\nsed -i 's/a/b/'CFG",
			"a\nrun.sh:2: sed -i is given no file, so it fails; a space may be missing before the path",
		},
		"a note among the commands": {
			"echo a >CFG\nkubeadm join <address>\necho b >>CFG",
			"a b\nrun.sh:2: the script does not parse: `>` must be followed by a word",
		},
		"the vendor's config": {
			"cp /usr/share/containerd/config.toml CFG\nsed -i '$a x' CFG",
			"DEFAULT x\nversion = 3 x when /etc/containerd/config.toml starts with nothing but a version",
		},
	} {
		if got := describe(replay(t, repoOf("run.sh", test.script), "run.sh")); got != test.want {
			t.Errorf("%s:\n got %q\nwant %q", name, got, test.want)
		}
	}
}

func TestAnUnknownEditKeepsTheOtherLines(t *testing.T) {
	script := "containerd config default >CFG\nsed -i s/oom_score/typo/ CFG\n" +
		"python3 -c \"c = load('CFG'); c['SystemdCgroup'] = True; dump(c)\""
	got := describe(replay(t, repoOf("run.sh", script), "run.sh"))
	for _, want := range []string{"typo = 0", "SystemdCgroup = __unknown_", "run.sh:3: python3 writes it"} {
		if !strings.Contains(got, want) {
			t.Errorf("the node lacks %q", want)
		}
	}
}

func TestACopyOfTheGeneratedConfigIsTheBase(t *testing.T) {
	const template = "/var/lib/rancher/k3s/agent/etc/containerd/config.toml.tmpl"
	script := "T=" + template + "\ncp ${T%.tmpl} $T\necho a >>$T\n"
	if file, _ := replay(t, repoOf("run.sh", script), "run.sh").File(template); file.Text.String() != rancherBase+"a\n" {
		t.Errorf("the template is %q", file.Text)
	}
	file, _ := replay(t, repoOf("run.sh", script+"sed -i s/a/b/ $T"), "run.sh").File(template)
	if file.Unknown != generatedReason {
		t.Errorf("after an edit it is %q", file.Text)
	}
}

func TestEachMachineHasAPlan(t *testing.T) {
	repo := repoOf("run.sh", "ssh a 'echo 1 >CFG'\nssh b 'echo 2 >CFG'")
	var got []string
	for _, recipe := range Plans(repo, repo.Read("run.sh")) {
		node := plan.Replay(repo, recipe, plan.Inputs{Release: release.Newest()})
		got = append(got, recipe.Part+": "+describe(node))
	}
	if got := strings.Join(got, ", "); got != ": 1, on b: 2" {
		t.Errorf("got %q", got)
	}
}

func TestGivenVariablesAreTheEnvironment(t *testing.T) {
	vars := []*source.File{{Name: "vars.yaml", Data: []byte("A: x\nB: z\n")}}
	node := replay(t, repoOf("run.sh", "echo $A ${B:-y} >CFG"), "run.sh", vars...)
	if got := describe(node); got != "x z" {
		t.Errorf("got %q", got)
	}
}

func TestAFunctionThatIsNotReachedHasAPlan(t *testing.T) {
	repo := repoOf("run.sh", "setup() { containerd config default >CFG; }\nexit\nsetup")
	if got := describe(replay(t, repo, "run.sh")); got != "DEFAULT" {
		t.Errorf("got %q", got)
	}
}

func TestTheFunctionsOfAFileShareOneBudget(t *testing.T) {
	var script strings.Builder
	for _, name := range "abcdefghijklmnop" {
		script.WriteString(string(name) + "() { echo a >CFG; for i in $(seq 1 20); do for j in $(seq 1 20); do " +
			strings.Repeat("echo >CFG;", 10) + " done; done; }\n")
		repo := repoOf("run.sh", script.String())
		if isRefused := strings.Contains(describe(replay(t, repo, "run.sh")), exhaustedReason); name == 'a' && isRefused ||
			name == 'p' && !isRefused {
			t.Errorf("with the functions up to %c, refused is %t", name, isRefused)
		}
	}
}
