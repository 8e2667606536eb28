package fix

import (
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge"
)

type sample struct {
	key    merge.Key
	values []any
}

func samples() []sample {
	images := func(names ...string) merge.Key { return merge.Key{"plugins", keys.Images}.Child(names...) }
	flags := []any{true, false}
	return []sample{
		{images("pinned_images", "sandbox"), []any{"registry.example.com/pause:3.9", "pause:3.10"}},
		{images("discard_unpacked_layers"), flags},
		{images("max_concurrent_downloads"), []any{int64(5), int64(8), "8"}},
		{registryKey("config_path"), []any{"/etc/containerd/certs.d", ""}},
		{registryKey("mirrors", "docker.io", "endpoint"), []any{[]any{"https://mirror.example.com"}, []any{"https://mirror.example.com/"}}},
		{registryKey("configs", "mirror.example.com", "tls", "insecure_skip_verify"), flags},
		{runtimeKey("enable_selinux"), flags},
		{runtimeKey("systemd_cgroup"), flags},
		{runtimeKey("max_container_log_line_size"), []any{int64(1), int64(65536)}},
		{runtimeKey("cni", "bin_dir"), []any{"/srv/cni", "/opt/cni/bin"}},
		{handlerKey("runc", "runtime_type"), []any{"io.containerd.runc.v2"}},
		{handlerKey("runc", "options", "SystemdCgroup"), flags},
		{handlerKey("gpu", "runtime_type"), []any{"io.containerd.runc.v2"}},
		{handlerKey("gpu", "options", "BinaryName"), []any{"/usr/bin/a", "/usr/bin/b"}},
		{merge.Key{"plugins", keys.CRI, "stream_idle_timeout"}, []any{"1h", "2h"}},
		{merge.Key{"plugins", keys.Task, "sched_core"}, flags},
		{merge.Key{"plugins", "io.containerd.monitor.container.v1.restart", "interval"}, []any{"5s"}},
		{merge.Key{"plugins", keys.GRPC, "address"}, []any{"/run/a.sock", "/run/b.sock"}},
		{merge.Key{"plugins", keys.GRPC, "gid"}, []any{int64(0), int64(7)}},
		{merge.Key{"plugins", keys.TTRPC, "uid"}, []any{int64(0), int64(9)}},
		{merge.Key{"plugins", keys.Metrics, "address"}, []any{"", "127.0.0.1:1338"}},
		{merge.Key{"oom_score"}, []any{int64(0), int64(-999)}},
	}
}

// generator draws nodes whose every statement has comments of its own.
type generator struct {
	*rapid.T

	// mistakes are drawn only if this is set.
	mistakes bool
	comments []string
}

func (g *generator) oneIn(n int, label string) bool {
	return rapid.IntRange(1, n).Draw(g.T, label) == n
}

func (g *generator) comment() string {
	g.comments = append(g.comments, fmt.Sprintf("# c%d.", len(g.comments)))
	return g.comments[len(g.comments)-1]
}

func (g *generator) node(version int) map[string]string {
	files := map[string]string{"etc/containerd/config.toml": g.file(version, "imports = [\"/etc/containerd/conf.d/*.toml\"]\n")}
	for i := range rapid.IntRange(0, 2).Draw(g.T, "drop-ins") {
		files[fmt.Sprintf("etc/containerd/conf.d/%d.toml", i)] = g.file(version, "")
	}
	return files
}

func (g *generator) key(version int, key merge.Key) merge.Key {
	if g.mistakes && g.oneIn(8, "other version") {
		version = rapid.IntRange(1, 4).Draw(g.T, "names")
	}
	key = slices.Clone(keys.In(version, key))
	if last := len(key) - 1; g.mistakes && g.oneIn(8, "misspelt") {
		key[last] = key[last][:2] + key[last][3:]
	} else if g.mistakes && last > 2 && g.oneIn(8, "misplaced") {
		key = slices.Delete(key, last-1, last)
	}
	return key
}

func (g *generator) file(version int, top string) string {
	if g.mistakes && g.oneIn(6, "own version") {
		version = rapid.IntRange(1, 3).Draw(g.T, "version")
	}
	if version > 1 && (!g.mistakes || !g.oneIn(8, "no version")) {
		top = fmt.Sprintf("version = %d\n%s", version, top)
	}
	var tables []string
	lines, indent := map[string]string{"": top}, rapid.SampledFrom([]string{"", "  ", "\t"}).Draw(g.T, "indent")
	for _, each := range rapid.SliceOfNDistinct(rapid.SampledFrom(samples()), 0, 6, func(s sample) string { return s.key.String() }).Draw(g.T, "settings") {
		key, value := g.key(version, each.key), tomldoc.Format(rapid.SampledFrom(each.values).Draw(g.T, "value"))
		cut, name := len(key)-1, tomldoc.QuoteName(key.Last())
		if cut > 2 && g.oneIn(6, "dotted") {
			cut, name = cut-1, key[cut-1:].String()
		} else if cut > 2 && g.oneIn(6, "inline") {
			cut, name, value = cut-1, tomldoc.QuoteName(key[cut-1]), "{ "+name+" = "+value+" }"
		}
		table := key[:cut].String()
		if _, opened := lines[table]; !opened {
			tables, lines[table] = append(tables, table), "\n"+g.comment()+"\n["+table+"]\n"
		}
		lines[table] += indent + g.comment() + "\n" + indent + name + " = " + value + " " + g.comment() + "\n"
	}
	text := lines[""]
	for _, table := range tables {
		text += lines[table]
	}
	if g.oneIn(4, "CRLF") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return text
}
