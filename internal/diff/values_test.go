package diff

import (
	"slices"
	"testing"
	"testing/fstest"

	"ctrdlint/internal/keys"
	"ctrdlint/merge"
	"ctrdlint/merge/release"
)

func sideOf(t *testing.T, number, config string) *Side {
	t.Helper()
	rel, err := release.Parse(number)
	if err != nil {
		t.Fatal(err)
	}
	node := merge.Node{FS: fstest.MapFS{"etc/containerd/config.toml": {Data: []byte(config)}}}
	result, err := merge.Simulate(node, rel)
	if err != nil {
		t.Fatal(err)
	}
	return &Side{Node: node, Result: result}
}

const version2 = `version = 2
disabled_plugins = ["io.containerd.snapshotter.v1.zfs", "io.containerd.internal.v1.opt"]
grpc.address = "/run/k.sock"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "r.example/pause:1"
image_pull_progress_timeout = "5m"
cni.bin_dir = "/cni"
containerd.runtimes.runc = { runtime_type = "io.containerd.runc.v2", sandbox_mode = "shim" }
[plugins."io.containerd.runtime.v2.task"]
sched_core = true
`

func TestValuesMatchesRenamedKeys(t *testing.T) {
	const version3 = `version = 3
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.zfs"]
grpc.address = "/run/k.sock"
[plugins."io.containerd.cri.v1.images"]
pinned_images.sandbox = "r.example/pause:1"
[plugins."io.containerd.cri.v1.runtime"]
cni.bin_dirs = ["/cni"]
containerd.runtimes.runc.sandboxer = "shim"
[plugins."io.containerd.shim.v1.manager"]
env = ["SCHED_CORE=1"]
`
	for _, c := range [][3]string{
		{"2.2", version2, version3},
		{"1.7", `disabled_plugins = ["nri", "cri"]`, "version = 2\n" +
			`disabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.nri.v1.nri"]`},
	} {
		for _, change := range Values(sideOf(t, c[0], c[1]).Result, sideOf(t, c[0], c[2]).Result) {
			t.Errorf("on %s, %s went from %v to %v", c[0], change.Key, change.Before.Data, change.After.Data)
		}
	}
}

func TestValuesAcrossReleases(t *testing.T) {
	for _, c := range []struct {
		from, to string
		want     []string
	}{
		{"1.6", "1.7", nil},
		{"1.7", "2.4", []string{
			"enable_cdi", "enable_unprivileged_icmp", "enable_unprivileged_ports",
			"registry.config_path", "nri.disable", "manager.env",
		}},
		{"2.3", "2.4", nil},
	} {
		var got []string
		for _, change := range Values(sideOf(t, c.from, version2).Result, sideOf(t, c.to, version2).Result) {
			if change.Before.Data != nil && change.After.Data != nil {
				got = append(got, keys.Short(change.Key))
			}
		}
		slices.Sort(got)
		if slices.Sort(c.want); !slices.Equal(got, c.want) {
			t.Errorf("from %s to %s: got %q, want %q", c.from, c.to, got, c.want)
		}
	}
}
