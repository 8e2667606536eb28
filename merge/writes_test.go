package merge_test

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/testing/fixture"
	"ctrdlint/merge"
	"ctrdlint/merge/release"
)

const (
	cri     = "[plugins.\"io.containerd.grpc.v1.cri\"]\n"
	imports = "version = 2\nimports = [\"conf.d/*.toml\"]\n"
)

func nodeOf(root, dropIn string) fstest.MapFS {
	return fstest.MapFS{"etc/containerd/config.toml": {Data: []byte(root)}, "etc/containerd/conf.d/a.toml": {Data: []byte(dropIn)}}
}

// TestFates follows the last write of the main config file, or the drop-in's if the case says so.
func TestFates(t *testing.T) {
	for _, c := range []struct {
		release, root, dropIn string
		inDropIn              bool
		fate                  merge.Fate
		moved, cause          string
	}{
		{"2.4", imports + cri + "sandbox_image = 'a'", "", false, merge.InEffect, `plugins."io.containerd.cri.v1.images".pinned_images.sandbox`, ""},
		{"1.7", imports + cri + "sandbox_image = 'a'", cri + "sandbox_image = 'b'", false, merge.Overridden, "sandbox_image", "a.toml:2"},
		{"1.7", imports + cri + "sandbox_image = 'a'", cri, false, merge.PluginReplaced, "sandbox_image", "a.toml:1"},
		{"2.0", imports + "oom_score = 1", "oom_score = 0", true, merge.ZeroIgnored, "oom_score", "config.toml:3"},
		{"2.0", imports + "[proxy_plugins.a]\naddress = 'a'", "[proxy_plugins.a]\ntype = 'diff'", false, merge.EntryReplaced, "a.address", "a.toml:1"},
		{"2.2", imports + cri + "sandbox_image = 'a'", "version = 3", false, merge.LostInMigration, "sandbox_image", "a.toml:1"},
		{"2.2", imports + cri + "colour = 1", "", false, merge.UnknownKey, `runtime".colour`, "config.toml:4"},
		{"2.2", imports + "[plugins.'a.b']\nc = 1", "", false, merge.UnknownPlugin, `"a.b".c`, "config.toml:3"},
		{"2.4", imports + "ROOT = '/a'", "", false, merge.InEffect, "root", ""},
		{"1.7", imports + "root = '/b'\nROOT = '/a'", "", false, merge.Shadowed, "root", "config.toml:3"},
		{"1.7", imports + cri + "sandbox_image = 'a'", "disabled_plugins = ['io.containerd.grpc.v1.cri']", false, merge.PluginDisabled, "sandbox_image", "a.toml:1"},
		{"2.4", "version = 2", "oom_score = 1", true, merge.NeverImported, "oom_score", ""},
		{"2.4", imports + "oom_score = 'a'", "", false, merge.Rejected, "oom_score", "config.toml:3"},
	} {
		result, err := merge.Simulate(merge.Node{FS: nodeOf(c.root, c.dropIn)}, fixture.Release(t, c.release))
		if err != nil {
			t.Fatal(err)
		}
		writes := result.Files[0].Writes
		if c.inDropIn {
			writes = result.Writes
		}
		write := writes[len(writes)-1]
		if write.Fate != c.fate || !strings.HasSuffix(write.Moved.String(), c.moved) ||
			!strings.HasSuffix(write.Cause.String(), c.cause) || write.Cause.IsZero() != (c.cause == "") {
			t.Errorf("%s: %s is %q at %s because of %q; want %q", c.release, write.Span.Text(), write.Fate, write.Moved, write.Cause, c.fate)
		}
	}
}

func TestNoAnswerIsAnError(t *testing.T) {
	many, wide := nodeOf(imports, ""), nodeOf(`imports = ["/*/*/*/*/*/*/*/*/*/*/*/*/x"]`, "")
	for i := range 10_000 {
		many[fmt.Sprintf("etc/containerd/conf.d/%d.toml", i)] = &fstest.MapFile{}
	}
	for i := range 8 {
		wide[fmt.Sprint(i)] = &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte("/")}
	}
	heavy := nodeOf(imports, "")
	for i := range 4 {
		heavy[fmt.Sprintf("etc/containerd/conf.d/%d.toml", i)] = &fstest.MapFile{Data: []byte(strings.Repeat("a=1\n", 30_000))}
	}
	pipe := nodeOf(imports, "")
	pipe["etc/containerd/conf.d/a.toml"].Mode = fs.ModeNamedPipe
	for want, tree := range map[string]fstest.MapFS{
		"config.toml:2: the imports pass the limit of 10000 files":  many,
		"limit of 200,000 directory entries":                        wide,
		"the imported files together pass the limit of 100000 keys": heavy,
		"conf.d/a.toml:1: has more than the limit of 30000 keys":    nodeOf(imports, strings.Repeat("a=1\n", 30_001)),
		"conf.d/a.toml: is a pipe":                                  pipe,
		"conf.d/a.toml: is larger than the limit of 1 MiB":          nodeOf(imports, strings.Repeat("#", 2<<20)),
		"conf.d/a.toml:1: nests deeper":                             nodeOf(imports, "a = "+strings.Repeat("[", 100)),
	} {
		if _, err := merge.Simulate(merge.Node{FS: tree}, release.Newest()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func Example() {
	node := fstest.MapFS{
		"etc/containerd/config.toml": {Data: []byte("version = 2\nimports = [\"gpu.toml\"]\noom_score = -999\n")},
		"etc/containerd/gpu.toml":    {Data: []byte("oom_score = 0\n")},
	}
	result, err := merge.Simulate(merge.Node{FS: node}, release.Newest())
	if err != nil {
		panic(err)
	}
	fmt.Println(result.Config.Get("oom_score").Int())
	for _, write := range result.Files[1].Writes {
		fmt.Println(write.Span, write.Fate)
	}
	// Output:
	// -999
	// etc/containerd/gpu.toml:1 zero value ignored
}

func TestRuntimeSnapshotterMigrates(t *testing.T) {
	files := assembled("version = 2\n[" + oldCRI + ".containerd.runtimes.vm]\nsnapshotter = 'native'")
	for number, want := range map[string]string{"2.4.2": "", "2.4.3": "native"} {
		rel, _ := release.Parse(number)
		config := simulateOn(t, merge.Node{FS: files}, rel).Config
		if got := config.Get("plugins", keys.Images, "runtime_platforms", "vm", "snapshotter").Text(); got != want {
			t.Errorf("%s: got %q, want %q", number, got, want)
		}
	}
}
