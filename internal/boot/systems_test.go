package boot_test

import (
	"testing"
	"testing/fstest"

	"ctrdlint/internal/boot"
	"ctrdlint/internal/testing/fixture"
	"ctrdlint/merge"
)

func TestOtherSystems(t *testing.T) {
	t.Parallel()
	const windows = "root = 'C:\\data'\n"
	unpack := func(platform string) string {
		return "[[plugins.'io.containerd.transfer.v1.local'.unpack_config]]\nsnapshotter = 'overlayfs'\n" +
			"platform = '" + platform + "'\n"
	}
	for _, c := range []struct {
		config   string
		outcome  boot.Outcome
		failures int
	}{
		{windows, boot.Unknown, 0},
		{windows + unpack("windows/amd64"), boot.Unknown, 0},
		{windows + "disabled_plugins = ['io.containerd.grpc.v1.cri']", boot.NoCRI, 1},
		{windows + "[plugins.'io.containerd.cri.v1.runtime'.containerd]\ndefault_runtime_name = 'runc'", boot.NoCRI, 1},
		{windows + "oom_score = 'a'", boot.Exits, 0},
		{unpack("linux/arm64/v8"), boot.OK, 0},
		{unpack("linux/arm64") + unpack("linux/amd64"), boot.OK, 1},
		{unpack("linux/s390x"), boot.OK, 1},
	} {
		node := merge.Node{FS: fstest.MapFS{merge.DefaultConfig[1:]: {Data: []byte("version = 3\n" + c.config)}}}
		simulated, err := merge.Simulate(node, fixture.Release(t, "2.2"))
		fixture.Must(t, err)
		start, err := boot.Start(node, simulated, false)
		fixture.Must(t, err)
		if start.Outcome != c.outcome || len(start.Failures) != c.failures {
			t.Errorf("%s\nhas the outcome %d and the failures %v", c.config, start.Outcome, start.Failures)
		}
	}
}
