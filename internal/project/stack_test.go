package project

import (
	"errors"
	"io/fs"
	"testing"
	"testing/fstest"

	"ctrdlint/internal/nodefs"
)

const twoLayers = "[[target]]\nname = \"a\"\nlayers = [\"lower\", \"upper\"]\n"

func TestLayersAndLinks(t *testing.T) {
	outside := files{"conf.d/host.toml": criConfig}.write(t).dir
	for name, c := range map[string]struct {
		repo    files
		options Options
		want    []string
	}{
		"a later file wins, and directories merge": {
			repo: files{"lower/etc/containerd/conf.d/a.toml": "", "lower/etc/containerd/conf.d/b.toml": "", "upper/etc/containerd/conf.d/b.toml": ""},
			want: []string{"lower/etc/containerd/conf.d/a.toml", "upper/etc/containerd/conf.d/b.toml"},
		},
		"a link leads into another layer": {
			repo: files{"lower/etc/containerd/conf.d": "-> /opt/drop", "upper/opt/drop/a.toml": ""},
			want: []string{"upper/opt/drop/a.toml"},
		},
		"a link does not leave the tree": {
			repo: files{"upper/etc/containerd/conf.d": "-> " + outside + "/conf.d"},
		},
		"nor does one that a directory hides": {
			repo: files{"lower/etc/containerd/conf.d": "-> " + outside + "/conf.d", "upper/etc/containerd/conf.d/a.toml": ""},
			want: []string{"upper/etc/containerd/conf.d/a.toml"},
		},
		"--with and --without go through a linked directory": {
			repo:    files{"lower/etc/containerd/conf.d": "-> /opt", "upper/opt/a.toml": "", "upper/opt/b.toml": "", "new.toml": ""},
			options: Options{With: []string{"new.toml=/etc/containerd/conf.d"}, Without: []string{"/etc/containerd/conf.d/a.toml"}},
			want:    []string{"new.toml", "upper/opt/b.toml"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			c.repo[SettingsFile] = twoLayers + "files = { \"/etc/containerd/config.toml\" = \"a-root\" }"
			c.repo["a-root"], c.repo["lower/x"] = importAll, ""
			equal(t, loadedFiles(t, load(t, c.repo.write(t), c.options)), append([]string{"a-root"}, c.want...))
		})
	}
}

func TestRootFileSystemWithoutAReadableRootFile(t *testing.T) {
	for _, repo := range []files{{"etc/containerd/config.toml": "-> /nowhere"}, {"etc/containerd/conf.d/a.toml": criConfig}} {
		found := load(t, repo.write(t), Options{})
		equal(t, len(found.Targets), 1)
		file, _ := found.Targets[0].DiskPath("/etc/containerd/config.toml")
		equal(t, file, "etc/containerd/config.toml")
	}
}

func TestOverlayKeepsNamesAndLeavesTheOriginal(t *testing.T) {
	const first, second, added = dropInDir + "/1.toml", dropInDir + "/2.toml", dropInDir + "/3.toml"
	found := load(t, files{"d/1.toml": criConfig, "d/2.toml": criConfig}.write(t), Options{}, "d")
	original := found.Targets[0]
	found.Targets[0] = original.Overlay(map[string][]byte{first: []byte("# patched"), second: nil, added: {}})
	equal(t, loadedFiles(t, found), []string{"<assumed config.toml>", "d/1.toml", "d/3.toml"})
	for target, want := range map[*Target]string{original: criConfig, found.Targets[0]: "# patched"} {
		_, data, err := nodefs.New(target.FS).ReadFile(first)
		must(t, err)
		equal(t, string(data), want)
	}
	_, onDisk := original.DiskPath("/etc/containerd/config.toml")
	equal(t, onDisk, false)
}

func TestSnapshotHasItsOwnTargets(t *testing.T) {
	ws := files{"new/config.toml": criConfig, "untracked": criConfig}.write(t)
	old := ws.Snapshot(ws.dir, fstest.MapFS{
		"node/etc/containerd/config.toml": {Data: []byte("real.toml"), Mode: fs.ModeSymlink},
		"node/etc/containerd/real.toml":   {Data: []byte(importAll)},
	})
	found := load(t, old, Options{With: []string{"untracked=/etc/containerd/conf.d/a.toml"}})
	equal(t, loadedFiles(t, found), []string{"node/etc/containerd/real.toml", "untracked"})
	if _, err := Load(old, []string{"new"}, Options{}); !errors.Is(err, ErrNothingToCheck) {
		t.Errorf("got %v for a path that the snapshot lacks", err)
	}
}
