package check

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"ctrdlint/internal/discover"
	"ctrdlint/internal/testing/fixture"
	"ctrdlint/rules"
)

// lockedFS refuses to list one folder. Permissions would not do, since root may read anything.
type lockedFS struct {
	fstest.MapFS
	locked string
}

func (l lockedFS) ReadDir(name string) ([]fs.DirEntry, error) {
	if name == l.locked {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrPermission}
	}
	return l.MapFS.ReadDir(name)
}

func TestUnreadableFolderIsNeverSilent(t *testing.T) {
	const root = importAll +
		"[plugins.\"io.containerd.grpc.v1.cri\".registry]\nconfig_path = \"/etc/containerd/certs.d\"\n"
	files := fstest.MapFS{
		"node/etc/containerd/config.toml":                  {Data: []byte(root)},
		"node/etc/containerd/conf.d/10.toml":               {Data: []byte("version = 2\n")},
		"node/etc/containerd/certs.d/docker.io/hosts.toml": {Data: []byte("server = [\n")},
		"other/etc/containerd/config.toml":                 {Data: []byte(criConfig)},
	}
	for _, locked := range []string{"node/etc/containerd/conf.d", "node/etc/containerd/certs.d", "other"} {
		live := workspace(t, fixture.Files{})
		set, err := discover.Load(t.Context(), live.AtCommit(live.Dir(), lockedFS{files, locked}), nil, discover.Options{})
		said := ""
		if err == nil {
			said = fmt.Sprint(set.Skipped)
			_, err = Run(set, Options{Rules: rules.All()})
		}
		if err != nil {
			said = err.Error()
		}
		if !strings.Contains(said, locked) || !strings.Contains(said, "permission denied") {
			t.Errorf("with %s locked, the check says %q", locked, said)
		}
	}
}
