//go:build external && linux

package oracle_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing/fstest"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/testing/oracle"
	"ctrdlint/merge"
)

// trialMaker writes a node whose registries and runtimes are mostly sound, with some mistakes.
type trialMaker struct {
	*rand.Rand

	version          int
	certificate, key string
	files            fstest.MapFS
	// tables has the lines of the config by header.
	tables map[string]string
}

func generateTrial(seed uint64, newest int, certificate, key string) oracle.Trial {
	m := &trialMaker{
		Rand: rand.New(rand.NewPCG(seed, 2)), certificate: certificate, key: key, files: fstest.MapFS{},
		tables: map[string]string{},
	}
	m.version = 2 + m.IntN(newest-1)
	m.write("etc/pki/ca.crt", certificate)
	m.write("etc/pki/client.key", key)
	m.write("etc/pki/both.pem", certificate+key)
	m.write("etc/pki/garbage.crt", "garbage")

	domains := []string{
		"docker.io", m.of("reg.test", "reg.test:5000"),
		m.of("localhost", "localhost:5000", "127.0.0.1:5000", "other.test"),
	}
	m.addRegistries(domains)
	m.addNetwork()
	pods := m.addRuntimes()
	for i := range pods {
		pods[i].Image, pods[i].HostNetwork = m.of(domains...)+"/app:1", m.chance(4)
	}
	if m.chance(3) {
		m.addDevice()
		pods[1].Device = "example.com/nic=first"
	}

	config := []string{fmt.Sprintf("version = %d\n", m.version)}
	for _, header := range slices.Sorted(maps.Keys(m.tables)) {
		config = append(config, header+"\n", m.tables[header])
	}
	m.write("etc/containerd/config.toml", strings.Join(config, ""))
	return oracle.Trial{Files: m.files, Domains: domains, Pods: pods, Hosts: []string{
		"localhost", "docker.io", "registry-1.docker.io", "registry.k8s.io", "reg.test", "other.test", "m1.test", "m2.test",
		"m3.test",
	}}
}

func (m *trialMaker) chance(oneIn int) bool { return m.IntN(oneIn) == 0 }

func (m *trialMaker) of(choices ...string) string { return choices[m.IntN(len(choices))] }

// maybe returns one of some lines once in so many times, and otherwise nothing.
func (m *trialMaker) maybe(oneIn int, lines ...string) string {
	if !m.chance(oneIn) {
		return ""
	}
	return m.of(lines...) + "\n"
}

func (m *trialMaker) write(name, content string) {
	m.files[name] = &fstest.MapFile{Data: []byte(content)}
}

// set writes a key, given by its newest name, under the name of the file's version.
func (m *trialMaker) set(value, plugin string, names ...string) {
	key := keys.In(m.version, append(merge.Key{"plugins", plugin}, names...))
	m.tables["["+key[:len(key)-1].String()+"]"] += key[len(key)-1:].String() + " = " + value + "\n"
}

func (m *trialMaker) addRegistries(domains []string) {
	const certs = "/etc/containerd/certs.d"
	switch m.IntN(6) {
	case 0:
		m.addMirrors(domains)
	case 1: // The release's default decides whether the folders are read.
		m.addFolders(domains)
	default:
		m.set(m.of(`"`+certs+`"`, `"`+certs+`"`, `"`+certs+`/"`, `"/etc/none:`+certs+`"`), keys.Images, "registry",
			"config_path")
		m.addFolders(domains)
	}
	if m.chance(3) {
		host := m.of("registry-1.docker.io", "docker.io", "reg.test", "reg.test:443", "reg.test:5000", "m1.test",
			"m1.test:5000", "*")
		m.set(m.of(
			`{ username = "ci", password = "example" }`, `{ username = "ci", password = "example" }`,
			`{ auth = "Y2k6ZXhhbXBsZQ==" }`,
			`{ auth = "ci:example" }`, `{ password = "example" }`, `{ username = "ci" }`,
		), keys.Images, "registry", "configs", host, "auth")
	}
	if m.chance(6) {
		m.set("true", keys.Images, "discard_unpacked_layers")
	} else if m.version > 2 && m.chance(6) {
		m.set("true", keys.Images, "use_local_image_pull")
	}
	if m.chance(4) {
		m.set(m.of(`"reg.test/pause:1"`, `"pause"`, `"reg.test:5000/pause:1"`, `"https://reg.test/pause:1"`), keys.Images,
			"pinned_images", "sandbox")
	}
}

func (m *trialMaker) address(host string) string {
	return m.of("https://", "https://", "http://", "") + host + m.of("", "", ":5000", ":80", ":443")
}

func (m *trialMaker) addMirrors(domains []string) {
	for _, name := range append([]string{"*", "registry-1.docker.io"}, domains...) {
		if m.chance(2) {
			endpoints := fmt.Sprintf("[%q, %q]", m.address("m1.test")+m.of("", "", "/v2/cache"),
				m.address(m.of("m2.test", "reg.test")))
			m.set(endpoints, keys.Images, "registry", "mirrors", name, "endpoint")
		}
	}
	if m.version == 2 && m.chance(2) {
		m.set(m.of(
			`{ ca_file = "/etc/pki/ca.crt" }`, `{ ca_file = "/etc/pki/none.crt" }`, `{ ca_file = "/etc/pki/garbage.crt" }`,
			`{ cert_file = "/etc/pki/ca.crt" }`, `{ cert_file = "/etc/pki/ca.crt", key_file = "/etc/pki/client.key" }`,
		), keys.Images, "registry", "configs", m.of("m1.test", "m1.test:5000", "reg.test"), "tls")
	}
}

func (m *trialMaker) addFolders(domains []string) {
	for _, name := range append([]string{"_default"}, domains...) {
		if host, port, found := strings.Cut(name, ":"); found && m.chance(2) {
			name = host + "_" + port + "_"
		}
		folder := "etc/containerd/certs.d/" + name
		switch kind := m.IntN(20); {
		case kind < 6, name == "_default" && kind < 13:
		case kind < 17:
			m.write(folder+"/hosts.toml", m.hostsFile())
		case kind < 19:
			m.write(folder+"/"+m.of("ca.crt", "client.cert", "ca.pem"),
				m.of(m.certificate, m.certificate, m.certificate+m.key, "garbage"))
			if m.chance(3) {
				m.write(folder+"/client.key", m.key)
			}
		default:
			m.write(folder, `[host."https://m1.test"]`)
		}
	}
}

func (m *trialMaker) hostsFile() string {
	var text strings.Builder
	text.WriteString(m.maybe(2, fmt.Sprintf("server = %q", m.address("reg.test")), `server = "https://registry-1.docker.io"`,
		fmt.Sprintf("server = %q", m.address("other.test")), `server = "https://docker.io"`) + m.hostKeys())
	for _, mirror := range []string{"m1.test", "m2.test", "m3.test"}[:m.IntN(4)] {
		fmt.Fprintf(&text, "[host.%q]\n", m.address(mirror)+m.of("", "", "", "/", "/v2", "/cache", "/v2/cache"))
		text.WriteString(m.hostKeys())
	}
	return text.String() + m.maybe(25, "[open", `dial_timeout = "soon"`, `header = "x"`)
}

func (m *trialMaker) hostKeys() string {
	return m.maybe(2, `capabilities = ["pull", "resolve"]`, `capabilities = ["Resolve", "pull", "push"]`,
		`capabilities = ["pull"]`,
		`capabilities = ["resolve"]`, `capabilities = ["push"]`, `capabilities = []`) +
		m.maybe(5, "skip_verify = true", "skip_verify = false", "insecure = true") +
		m.maybe(8, "override_path = true") +
		m.maybe(8, `ca = "/etc/pki/ca.crt"`, `ca = ["../../../pki/ca.crt"]`, `ca = []`, `ca = "ca.crt"`,
			`ca = "/etc/pki/garbage.crt"`) +
		m.maybe(12, `client = "/etc/pki/both.pem"`, `client = [["/etc/pki/ca.crt", "/etc/pki/client.key"]]`, `client = []`,
			`client = "/etc/pki/client.key"`, `client = ["/etc/pki/ca.crt", "/etc/pki/client.key"]`,
			`client = [["/etc/pki/both.pem", ""]]`)
}

func (m *trialMaker) addNetwork() {
	const (
		single = `{"cniVersion": "1.0.0", "name": "pods", "type": "` + oracle.NetworkPlugin + `"}`
		list   = `{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "` + oracle.NetworkPlugin + `"}]}`
	)
	m.write("etc/cni/net.d/20-pods.conflist", list)
	if m.chance(4) {
		m.write("etc/cni/net.d/"+m.of("10", "10", "30")+m.of("-other.conf", "-other.conflist", "-other.json",
			"-other.yaml"), m.of(
			single, single, list, list, "", strings.Replace(list, "}]", "},]", 1),
			strings.Replace(list, `"name": "pods", `, "", 1),
			strings.Replace(single, `"name": "pods", `, "", 1), strings.Replace(list, `"1.0.0"`, "1", 1),
			strings.Replace(list, `"type"`, `"kind"`, 1), `{"cniVersion": "1.0.0", "name": "pods", "plugins": []}`,
			"\uFEFF"+list))
	}
}

func (m *trialMaker) addDevice() {
	m.set("true", keys.Runtime, "enable_cdi")
	edits := m.of("env: [NIC=0]", "env: [NIC=0]", "Env: [NIC=0]", "env: [NIC]", "env: []", "environment: [NIC=0]",
		"additionalGids: [5]",
		"{env: [NIC=0], hooks: [{hookName: start, path: /pause}]}", "mounts: [{hostPath: /etc/hosts}]",
		"mounts: [{hostPath: /etc/hosts, containerPath: /hosts, type: bind, options: [bind]}]")
	spec := fmt.Sprintf("cdiVersion: %q\nkind: example.com/nic\ndevices:\n  - name: first\n    "+
		"containerEdits:\n      %s\n%s",
		m.of("0.2.0", "0.3.0", "0.5.0", "0.6.0", "0.7.0", "0.7.0", "1.0.0", "1.1.0", "0.6"), edits,
		m.maybe(5, "annotations: {a: b}", "  - {name: '0', containerEdits: {env: [A=1]}}", "  - {name: second}"))
	m.write("etc/cdi/nic.yaml", spec)
	if m.chance(8) {
		m.write("etc/cdi/again.yaml", spec)
	}
}

// addRuntimes returns a Pod for a second runtime, which finds no sandbox image on the node, and one for the default.
func (m *trialMaker) addRuntimes() []oracle.Pod {
	const runc = `"io.containerd.runc.v2"`
	set := func(name, value string) { m.set(value, keys.Runtime, "containerd", "runtimes", "second", name) }
	m.set(runc, keys.Runtime, "containerd", "runtimes", "runc", "runtime_type")
	if !m.chance(15) {
		set("runtime_type", m.of(append(slices.Repeat([]string{runc}, 12), `"runc"`, `"/usr/bin/absent-shim"`)...))
	}
	switch m.IntN(9) {
	case 0:
		set("runtime_path", m.of(`"`+oracle.Tools+`/containerd-shim-runc-v2"`, `"bin/shim"`, `"containerd-shim-runc-v2"`,
			`"/usr/bin/absent"`))
	case 1:
		set("sandboxer", m.of(`"podsandbox"`, `"shim"`, `"pod-sandbox"`, `""`))
	case 2:
		set("io_type", m.of(`"fifo"`, `"streaming"`))
	case 3:
		set("base_runtime_spec", `"/etc/containerd/spec.json"`)
		m.write("etc/containerd/spec.json", m.of(`{"process": {}}`, `{"process": {"cwd": ""}}`, workingSpec, workingSpec))
	case 4:
		set("options", m.of(`{ BinaryName = "`+oracle.Tools+`/runc" }`, `{ BinaryName = "/usr/bin/absent" }`,
			`{ IoUid = -1 }`,
			`{ NoNewKeyring = "yes" }`, `{ NoNewKeyring = true }`, `{ Unknown = 1 }`))
	case 5:
		set("snapshotter", m.of(`"native"`, `"overlayfs"`, `"absent"`))
	default:
		set("pod_annotations", `["example.com/*"]`)
	}
	if m.chance(12) {
		m.set(m.of(`"default"`, `"runtime/default"`, `"unconfined"`), keys.Runtime, "unset_seccomp_profile")
	}
	if m.chance(12) {
		m.set(`"native"`, keys.Images, "snapshotter")
	}
	if m.chance(12) {
		m.set(m.of(`"second"`, `"second"`, `"absent"`), keys.Runtime, "containerd", "default_runtime_name")
	}
	return []oracle.Pod{{Handler: "second"}, {}}
}

const workingSpec = `{"ociVersion": "1.1.0", "process": {"cwd": "/"}, "root": {"path": "rootfs"},
	"mounts": [{"destination": "/proc", "type": "proc", "source": "proc"},
		{"destination": "/dev", "type": "tmpfs", "source": "tmpfs"}],
	"linux": {"namespaces": [{"type": "pid"}, {"type": "ipc"}, {"type": "uts"}, {"type": "mount"}, {"type": "network"}]}}`
