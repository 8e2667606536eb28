//go:build external && linux

package oracle_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge/release"
)

// slot is a key of some release, in which "*" stands for an entry's name.
type slot struct {
	key   tomldoc.Key
	field *profile.Field
}

// slots holds every key of every line, so that trees mix old and new names.
var slots = sync.OnceValue(func() (all []slot) {
	seen := map[string]bool{"version": true, "imports": true}
	var visit func(tomldoc.Key, *profile.Field, *profile.Profile)
	visit = func(key tomldoc.Key, field *profile.Field, of *profile.Profile) {
		if key.Last() == "options" {
			field = of.RuncOptions
		}
		switch {
		case strings.HasSuffix(key.Last(), ".btrfs"):
		case field.IsLeaf() || field.Kind == profile.List:
			if !seen[key.String()] {
				all, seen[key.String()] = append(all, slot{key, field}), true
			}
		case field.Kind == profile.Map:
			visit(key.Child("*"), field.Elem, of)
		default:
			for _, member := range field.Members {
				visit(key.Child(member.Name), member, of)
			}
		}
	}
	for _, line := range slices.Backward(release.Lines()) {
		visit(nil, profile.Of(line).Root, profile.Of(line))
	}
	return append(all, slot{
		tomldoc.Key{"plugins", "io.containerd.example.v1.absent", "size"},
		&profile.Field{Kind: profile.Int},
	})
})

type generator struct {
	*rand.Rand

	// focus are the few keys that a tree's files write, so that they meet.
	focus   []slot
	version int
	// lacks are plugins that the binary was built without.
	lacks []string
}

func pick[T any](g *generator, items ...T) T { return items[g.IntN(len(items))] }

func (g *generator) oneIn(number int) bool { return g.IntN(number) == 0 }

// generate makes a tree of up to five files for a release whose newest config version is given.
func generate(seed uint64, version int, lacks []string) tree {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), version: version, lacks: lacks}
	for range 1 + g.IntN(3) {
		g.addFocus()
	}
	usual := pick(g, 2, 2, version, min(version, 3), 0)
	root := file{path: "config.toml", imports: pick(g, []string{"/etc/containerd/conf.d/*.toml"},
		[]string{"conf.d/*.toml"}, []string{"conf.d/*", "conf.d/*.toml", "conf.d/*"})}
	files := tree{root}
	for _, name := range g.Perm(4)[:g.IntN(4)] {
		files = append(files, file{path: []string{
			"conf.d/10-a.toml", "conf.d/2-b.toml", "conf.d/Z.toml",
			"conf.d/z.conf",
		}[name]})
	}
	if g.oneIn(4) {
		parent := &files[g.IntN(len(files))]
		parent.imports = append(parent.imports,
			pick(g, "/etc/containerd/nested/c.toml", "/etc/containerd/*/c.toml", "/etc/containerd/conf.d/../nested/*"))
		files = append(files, file{
			path:    "nested/c.toml",
			imports: pick(g, nil, []string{"../config.toml"}, []string{"c.toml", "../conf.d/*.conf"}),
		})
	}
	for i := range files {
		files[i].version = usual
		if g.oneIn(5) {
			files[i].version = pick(g, 0, 1, 2, 2, version, version, min(version, 3), version+g.IntN(2))
		}
		files[i].style = g.Uint64()
		for range g.IntN(7) {
			files[i].pairs = append(files[i].pairs, g.pair(files[i].version))
		}
	}
	return files
}

// addFocus adds a few neighbouring keys, often from the tables in which migration does most.
func (g *generator) addFocus() {
	theme := pick(g, "", "", "", "", "runtimes", "containerd.", "registry", ".cni.", "grpc.", "ttrpc", "debug",
		"metrics", "proxy_plugins", "_plugins", "sandbox", "task", "shim.v1", "snapshot", "monitor", "unpack")
	themed := slices.DeleteFunc(slices.Clone(slots()), func(each slot) bool {
		return !strings.Contains(strings.ReplaceAll(each.key.String(), "io.containerd.grpc.", ""), theme) ||
			len(each.key) > 1 && slices.Contains(g.lacks, each.key[1])
	})
	for range 1 + g.IntN(4) {
		g.focus = append(g.focus, pick(g, themed...))
	}
}

func (g *generator) pair(version int) pair {
	chosen := pick(g, g.focus...)
	key := slices.Clone(chosen.key)
	for i, name := range key {
		if name == "*" {
			key[i] = g.entryName(key[i-1])
		}
	}
	if !g.oneIn(4) {
		key = slices.Clone(keys.In(pick(g, max(version, 1), max(version, 2), max(version, 2), 2, 3, 4), key))
	}
	if len(key) == 3 && key[0] == "proxy_plugins" && key[2] != "type" || len(key) > 3 && key[0] == "proxy_plugins" {
		return pair{key: key, value: g.value(chosen), typed: !g.oneIn(10)}
	}
	return g.slip(pair{key: key, value: g.value(chosen)})
}

func (g *generator) entryName(table string) string {
	switch table {
	case "runtimes":
		return pick(g, "runc", "runc", "nvidia", "Runc")
	case "timeouts":
		return pick(g, "io.containerd.timeout.shim.load", "com.example.timeout")
	case "stream_processors":
		return pick(g, "io.containerd.ocicrypt.decoder.v1.tar", "example")
	case "exports":
		return pick(g, "root", "address")
	case "pinned_images":
		return pick(g, "sandbox", "other")
	default:
		return pick(g, "example", "registry.example.com")
	}
}

// slip sometimes spoils a pair as people do.
func (g *generator) slip(p pair) pair {
	at := max(len(p.key)-1-g.IntN(3), 0)
	switch g.IntN(45) {
	case 0, 1:
		p.key[at] = strings.ToUpper(p.key[at])
	case 2, 3:
		p.key[at] = strings.ToUpper(p.key[at][:1]) + strings.ToLower(p.key[at][1:])
	case 4:
		p.key[at] = strings.ToLower(p.key[at])
	case 5:
		p.key[at] += "s"
	case 6:
		p.value = pick[any](g, "text", int64(7), int64(0), 1.5, true, []any{"a"}, []any{int64(1)}, []any{}, map[string]any{})
	case 7, 8:
		p.key, p.value = p.key[:at+1], map[string]any{}
	case 9:
		p.key = p.key[:at+1]
	case 10, 11:
		if len(p.key) > 3 {
			p.key = slices.Delete(p.key, len(p.key)-2, len(p.key)-1)
		}
	}
	return p
}

func (g *generator) value(chosen slot) any {
	if chosen.field.Kind == profile.List {
		item := map[string]any{}
		for _, member := range chosen.field.Elem.Members {
			if g.oneIn(2) {
				item[member.Name] = g.value(slot{tomldoc.Key{member.Name}, member})
			}
		}
		return pick[any](g, []any{item}, []any{item}, []any{item, map[string]any{"snapshotter": "native"}}, item, []any{})
	}
	zero, number := g.oneIn(5), 1+g.IntN(3)
	if zero {
		number = 0
	}
	switch name := chosen.key.Last(); {
	case name == "type":
		return pick(g, "snapshot", "snapshot", "content", "diff")
	case name == "runtime_type" && !zero:
		return pick(g, profile.RuncType, "io.containerd.kata.v2")
	case name == "disabled_plugins" || name == "required_plugins" && len(chosen.key) == 1:
		plugins := []any{
			keys.CRI, keys.Images, keys.Runtime, keys.ShimManager, keys.Task, keys.GRPC,
			keys.RenamedPlugins[0].Old, keys.RenamedPlugins[0].New, "cri",
		}
		return []any{pick(g, plugins...), pick(g, plugins...)}[:min(number, 2)]
	}
	switch chosen.field.Kind {
	case profile.Int:
		return int64(number)
	case profile.Float:
		return float64(number) / 4
	case profile.Bool:
		return g.oneIn(2)
	case profile.Strings:
		return []any{"a", pick(g, "a", "b", "c"), "d"}[:number]
	case profile.Duration, profile.Nanoseconds:
		return fmt.Sprintf("%ds", 45*number)
	default:
		return []string{"", "/one", "/two", "/three"}[number]
	}
}
