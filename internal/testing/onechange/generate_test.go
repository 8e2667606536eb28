//go:build external

package onechange

import (
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"ctrdlint/internal/testing/fixture"
)

// generator makes repositories that build a node when their setup.sh or site.yml is run.
type generator struct{ *rand.Rand }

func (g generator) pick(options ...string) string { return options[g.IntN(len(options))] }

var expand = strings.NewReplacer(
	"CFG", "/etc/containerd/config.toml", "ETC", "/etc/containerd", "CRI", `plugins."io.containerd.grpc.v1.cri"`,
)

const (
	variables = "PAUSE=registry.example.com/pause:3.9\nSCORE=-500\nLEVEL=debug\nMIRROR=mirror.example.com\n" +
		"ROOT_DIR=${ROOT_DIR:-/data/containerd}\nUSE_SYSTEMD=${USE_SYSTEMD:-true}\nTUNE=yes\n"
	storedConfig = `version = 2
root = "/var/lib/containerd"
imports = ["ETC/conf.d/*.toml"]
oom_score = 0
[debug]
  level = ""
[CRI]
  sandbox_image = "registry.k8s.io/pause:3.8"
  max_concurrent_downloads = 3
[CRI.registry]
  config_path = ""
[CRI.containerd.runtimes.runc]
  runtime_type = "io.containerd.runc.v2"
[CRI.containerd.runtimes.runc.options]
  SystemdCgroup = false
`
	runtimeTable = "[CRI.containerd.runtimes.gvisor]\nruntime_type = \"io.containerd.runsc.v1\"\n"
)

// starts make the main config file.
var starts = []string{
	"containerd config default >CFG",
	"containerd config default | sudo tee CFG >/dev/null",
	"tmp=$(mktemp)\ncontainerd config default >\"$tmp\"\ninstall -m 644 \"$tmp\" CFG",
	"cp files/base.toml CFG",
	"cat >CFG <<EOF\n" + storedConfig + "EOF",
	"export LEVEL\nenvsubst <files/base.tmpl >CFG",
	"rm -f CFG\nif [ ! -f CFG ]; then\n  containerd config default >CFG\nfi",
	"cp files/base.toml /opt/site.toml\nln -sf /opt/site.toml CFG",
}

// edits change the node's files.
var edits = []string{
	"sed -i 's/SystemdCgroup = false/SystemdCgroup = true/' CFG",
	"if [ \"$USE_SYSTEMD\" = true ]; then\n  sed -i '/SystemdCgroup/ s/false/true/' CFG\nfi",
	"[ \"$TUNE\" = yes ] && sed -i \"s/^oom_score = .*/oom_score = $SCORE/\" CFG\ntrue",
	"sudo sed -i \"s|sandbox_image = .*|sandbox_image = \\\"$PAUSE\\\"|\" CFG",
	"sed -e \"s|^root = .*|root = \\\"$ROOT_DIR\\\"|\" CFG >/tmp/new.toml\nmv /tmp/new.toml CFG",
	"case $LEVEL in\n  debug | trace) sed -i \"s/level = .*/level = \\\"$LEVEL\\\"/\" CFG ;;\n  *) echo quiet ;;\nesac",
	"grep -q gvisor CFG || cat >>CFG <<EOF\n" + runtimeTable + "EOF",
	"cat files/runtime.part | sudo tee -a CFG",
	"printf '[proxy_plugins.%s]\\ntype = \"snapshot\"\\naddress = \"/run/%s.sock\"\\n' lazy lazy >>CFG",
	"set_value() {\n  sed -i \"s/^\\( *$1\\) = .*/\\1 = $2/\" CFG\n}\nset_value max_concurrent_downloads 8",
	"tune() {\n  score=1\n  while getopts s: option; do\n    case $option in s) score=$OPTARG ;; esac\n  done\n" +
		"  sed -i \"s/^oom_score = .*/oom_score = $score/\" CFG\n}\ntune -s 7",
	"find ETC -name '*.toml' -exec sed -i 's/max_concurrent_downloads = 3/max_concurrent_downloads = 6/' {} +",
	"sed -i 's| config_path = \"\"| config_path = \"ETC/certs.d\"|' CFG\nfor host in docker.io quay.io; do\n" +
		"  mkdir -p ETC/certs.d/$host\n  echo \"[host.\\\"https://$MIRROR\\\"]\" >ETC/certs.d/$host/hosts.toml\ndone",
	"sed -i 's| config_path = \"\"| config_path = \"ETC/certs.d\"|' CFG\nwhile read -r host mirror; do\n" +
		"  mkdir -p \"ETC/certs.d/$host\"\n  echo \"server = \\\"$mirror\\\"\" >\"ETC/certs.d/$host/hosts.toml\"\ndone <files/mirrors.list",
	"sed -i 's|^imports = .*|imports = [\"ETC/conf.d/*.toml\"]|' CFG\nmkdir -p ETC/conf.d\ncp files/metrics.toml ETC/conf.d/",
	"sudo bash -c \"sed -i 's/^oom_score = .*/oom_score = 9/' CFG\"",
	"downloads=$(awk -F= '/^downloads/ {print $2}' files/limits.ini)\n" +
		"sed -i \"s/max_concurrent_downloads = .*/max_concurrent_downloads = $downloads/\" CFG",
	"sed -i -f files/edits.sed CFG",
	"sh lib/score.sh 42",
	"SIZE=4096 bash lib/score.sh 3",
}

var helpers = fixture.Files{
	"files/base.toml":    storedConfig,
	"files/base.tmpl":    strings.Replace(storedConfig, `level = ""`, `level = "${LEVEL}"`, 1),
	"files/runtime.part": strings.ReplaceAll(runtimeTable, "gvisor", "sandboxed"),
	"files/mirrors.list": "ghcr.io https://one.example.com\ngcr.io https://two.example.com\n",
	"files/metrics.toml": "version = 2\n[metrics]\naddress = \"127.0.0.1:1338\"\n",
	"files/limits.ini":   "downloads=12\nuploads=2\n",
	"files/edits.sed":    "s/^oom_score = .*/oom_score = 11/\n",
	"lib/score.sh": "#!/bin/sh\nscore=${1:-5}\nsed -i \"s/^oom_score = .*/oom_score = $score/\" CFG\n" +
		"sed -i \"s/max_concurrent_downloads = .*/max_concurrent_downloads = ${SIZE:-4}/\" CFG\n",
}

func (g generator) some(options []string) []string {
	var picked []string
	for _, at := range g.Perm(len(options))[:2+g.IntN(3)] {
		picked = append(picked, options[at])
	}
	return picked
}

func (g generator) script() fixture.Files {
	steps := strings.Join(append([]string{g.pick(starts...)}, g.some(edits)...), "\n") + "\n"
	head := g.pick("#!/bin/bash\n", "#!/bin/bash\nset -euo pipefail\n", "#!/bin/sh\n", "#!/bin/sh\nset -e\n") +
		g.pick("", "apt-get install -y containerd.io\n")
	files := fixture.Files{}
	if g.IntN(3) == 0 {
		files["settings.env"], head = variables, head+". ./settings.env\n"
	} else {
		head += variables
	}
	switch g.IntN(4) {
	case 0:
		steps = "configure() {\n" + steps + "}\nconfigure\n"
	case 1:
		files["lib/runtime.sh"], steps = "configure() {\n"+steps+"}\n", ". ./lib/runtime.sh\nconfigure\n"
	}
	files["setup.sh"] = head + steps + "systemctl restart containerd\n"
	return withHelpers(files, steps+files["lib/runtime.sh"])
}

// withHelpers adds the files that some steps name.
func withHelpers(files fixture.Files, steps string) fixture.Files {
	for name, content := range helpers {
		if strings.Contains(steps, name) {
			files[name] = content
		}
	}
	for name, content := range files {
		files[name] = expand.Replace(content)
	}
	return files
}

var tasks = []string{
	"- replace: {path: CFG, regexp: 'SystemdCgroup = false', replace: 'SystemdCgroup = true'}\n  when: use_systemd",
	"- lineinfile:\n    path: CFG\n    regexp: '^oom_score'\n    line: 'oom_score = {{ score }}'",
	"- blockinfile:\n    path: CFG\n    block: |\n      [proxy_plugins.lazy]\n      type = \"snapshot\"\n      address = \"/run/lazy.sock\"",
	"- shell: sed -i 's|sandbox_image = .*|sandbox_image = \"{{ pause }}\"|' CFG",
	"- script: files/../lib/score.sh 42",
	"- set_fact: {level: warn}\n- replace: {path: CFG, regexp: 'level = .*', replace: 'level = \"{{ level }}\"'}",
}

func (g generator) playbook() fixture.Files {
	start := g.pick("- shell: containerd config default >CFG", "- template: {src: config.toml.j2, dest: CFG}")
	steps := strings.Join(append([]string{start}, g.some(tasks)...), "\n") + "\n"
	files := fixture.Files{
		"site.yml":                     "- hosts: all\n  gather_facts: false\n  roles: [node]\n",
		"hosts.ini":                    "[workers]\nlocalhost\n",
		"group_vars/workers.yml":       "score: -700\n",
		"roles/node/defaults/main.yml": "use_systemd: true\nscore: -500\npause: registry.example.com/pause:3.9\nlevel: debug\n",
		"roles/node/tasks/main.yml":    strings.Replace(steps, "files/../lib/", "", 1),
	}
	if strings.Contains(steps, "score.sh") {
		files["roles/node/files/score.sh"] = helpers["lib/score.sh"]
	}
	if strings.Contains(start, "template") {
		files["roles/node/templates/config.toml.j2"] = strings.Replace(storedConfig, `level = ""`, `level = "{{ level }}"`, 1)
	}
	return withHelpers(files, "")
}

var word = regexp.MustCompile(`-?[A-Za-z_]\w*|\d+|>>?|&&|\|\|`)

// opposites are the changes that an author would make on purpose.
var opposites = map[string]string{
	"true": "false", "false": "true", "yes": "no", ">": ">>", ">>": ">", "&&": "||", "||": "&&", "-i": "", "-a": "", "-p": "",
	"cp": "mv", "mv": "cp", "sh": "bash", "bash": "sh", "sudo": "", "export": "", "-sf": "-s",
}

// change returns a copy in which one word differs or one line is gone, and says which.
func (g generator) change(files fixture.Files) (fixture.Files, string) {
	type place struct {
		name string
		line int
	}
	var places []place
	for _, name := range slices.Sorted(maps.Keys(files)) {
		for line := range strings.Count(files[name], "\n") {
			places = append(places, place{name, line})
		}
	}
	at := places[g.IntN(len(places))]
	lines := strings.SplitAfter(files[at.name], "\n")
	old, now := lines[at.line], ""
	if words := word.FindAllStringIndex(old, -1); words != nil && g.IntN(4) > 0 {
		span := words[g.IntN(len(words))]
		now = old[:span[0]] + g.otherWord(old[span[0]:span[1]], files[at.name]) + old[span[1]:]
	}
	lines[at.line] = now
	changed := maps.Clone(files)
	changed[at.name] = strings.Join(lines, "")
	return changed, at.name + ":\n- " + old + "+ " + now
}

func (g generator) otherWord(old, content string) string {
	if other, found := opposites[old]; found && g.IntN(4) > 0 {
		return other
	}
	if old[0] >= '0' && old[0] <= '9' {
		return old + "1"
	}
	return g.pick(old+"x", old[:len(old)-1], g.pick(word.FindAllString(content, -1)...))
}
