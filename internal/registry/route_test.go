package registry_test

import (
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/registry"
	"ctrdlint/internal/testing/fixture"
	"ctrdlint/merge"
)

const certs = "etc/containerd/certs.d"

func pullerOn(t *testing.T, fsys fs.FS, rel string) *registry.Puller {
	t.Helper()
	node := merge.Node{FS: fsys}
	result, err := merge.Simulate(node, fixture.Release(t, rel))
	if err != nil {
		t.Fatal(err)
	}
	return registry.PullerOf(cri.Of(result), node, nodefs.New(fsys))
}

func nodeWithFolders() fstest.MapFS {
	const config = "version = 3\n[plugins.'io.containerd.cri.v1.images'.registry]\nconfig_path = '/" + certs + "'"
	return fstest.MapFS{
		"etc/containerd/config.toml":         {Data: []byte(config)},
		certs + "/_default/hosts.toml":       {Data: []byte("[host.'https://m.test']\ncapabilities = ['resolve']")},
		certs + "/reg.test_5000_/hosts.toml": {Data: []byte("server = 'https://reg.test'\ncapabilities = ['pull']")},
	}
}

func TestDomains(t *testing.T) {
	got, want := pullerOn(t, nodeWithFolders(), "2.2").Domains(), []string{registry.AnyDomain, "reg.test:5000"}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestHostWithoutPullIsAskedForContentUntilFixed(t *testing.T) {
	for rel, want := range map[string]bool{"2.2": true, "2.3.7": true, "2.3.8": false, "2.4.2": true, "2.4.3": false} {
		route, err := pullerOn(t, nodeWithFolders(), rel).Route("docker.io")
		if err != nil || route.Hosts[0].Pulls != want || route.Hosts[0].Resolves {
			t.Errorf("on %s: got %+v, %v", rel, route.Hosts[0], err)
		}
	}
}

func TestOnlyTagsNeedResolve(t *testing.T) {
	route, _ := pullerOn(t, nodeWithFolders(), "2.2").Route("reg.test:5000")
	for suffix, want := range map[string]int{":1": 1, "@sha256:" + strings.Repeat("0", 64): 0} {
		image, err := registry.ParseImage("reg.test:5000/app" + suffix)
		if faults := route.Faults(image); err != nil || len(faults) != want {
			t.Errorf("%s: got %v, %v", suffix, faults, err)
		}
	}
}

// unlistable refuses to list certs.d.
type unlistable struct{ fstest.MapFS }

func (u unlistable) ReadDir(name string) ([]fs.DirEntry, error) {
	if name == certs {
		return nil, fs.ErrPermission
	}
	return u.MapFS.ReadDir(name)
}

func TestUnreadableRootIsAnError(t *testing.T) {
	puller := pullerOn(t, unlistable{nodeWithFolders()}, "2.2")
	puller.Domains()
	if err := puller.Err(); err == nil || !strings.HasPrefix(err.Error(), certs+": ") {
		t.Errorf("got %v", err)
	}
}
