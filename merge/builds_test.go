package merge_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"ctrdlint/internal/testing/fixture"
	"ctrdlint/merge"
)

// withDropIn is a node with one drop-in. An empty main config file is left out.
func withDropIn(main string) merge.Node {
	files := fstest.MapFS{"etc/containerd/conf.d/a.toml": {Data: []byte("version = 2\noom_score = 7\n")}}
	if main != "" {
		files[merge.DefaultConfig[1:]] = &fstest.MapFile{Data: []byte(main)}
	}
	return merge.Node{FS: files}
}

func TestDefaultImports(t *testing.T) {
	t.Parallel()
	const confD = "/etc/containerd/conf.d/*.toml"
	for _, c := range []struct {
		release, main string
		isRead        bool
		printed       []string
	}{
		{"2.3.9", "version = 3", true, []string{confD}},
		{"2.3.9", "", true, []string{confD}},
		{"2.3.9", "version = 3\nimports = []", false, nil},
		{"2.3.9", "version = 3\nimports = ['x/*']", false, []string{"x/*"}},
		{"2.3.8", "version = 3", false, []string{confD}},
		{"2.4.3", "version = 3", false, []string{confD}},
	} {
		result := simulateOn(t, withDropIn(c.main), fixture.Release(t, c.release))
		isRead, printed := result.Config.Get("oom_score").Data() == int64(7), result.Printed().Get("imports").Strings()
		if isRead != c.isRead || (len(result.Strays) == 0) != c.isRead || !slices.Equal(printed, c.printed) {
			t.Errorf("%s, %q: read is %t, and the dump has %q", c.release, c.main, isRead, printed)
		}
	}
}

func TestWindowsIsRecognised(t *testing.T) {
	t.Parallel()
	const cri = "[plugins.'io.containerd.grpc.v1.cri'.containerd"
	for main, want := range map[string]bool{
		`root = 'D:\data'`:                                             true,
		`root = 'c:/data'`:                                             true,
		`grpc.address = '\\.\pipe\containerd'`:                         true,
		`imports = ['C:\Program Files\containerd\conf.d\*.toml']`:      true,
		`imports = ['D:\elsewhere\a.toml']`:                            true,
		cri + "]\nsnapshotter = 'windows'":                             true,
		cri + "]\ndefault_runtime_name = 'runhcs-wcow-process'":        true,
		cri + ".runtimes.runhcs]\nsnapshotter = 'windows'":             false,
		"root = '/data'\n" + cri + "]\nsnapshotter = 'windows'":        false,
		cri + ".runtimes.w]\nruntime_type = 'io.containerd.runhcs.v1'": false,
	} {
		for _, name := range []string{"1.7", "2.4"} {
			result := simulateOn(t, withDropIn("version = 2\n"+main), fixture.Release(t, name))
			isLinux := result.Config.Get("state").Text() == "/run/containerd"
			if result.Windows != want || isLinux == want || len(result.Faults) > 0 {
				t.Errorf("%s, %s: Windows is %t, with the faults %v", name, main, result.Windows, result.Faults)
			}
		}
	}
	result := simulateOn(t, withDropIn(`imports = ['C:\Program Files\containerd\conf.d\*.toml']`), fixture.Release(t, "2.4"))
	if len(result.Files) != 2 {
		t.Error("the drop-in beside a Windows config is not read")
	}
}

func TestTooManyFilesThatNothingImports(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{"%d.toml": "limit of 1000 files", "%d.d/a": "folders that may hold"} {
		files := fstest.MapFS{}
		for i := range 1001 {
			files["etc/containerd/"+fmt.Sprintf(name, i)] = &fstest.MapFile{}
		}
		_, err := merge.Simulate(merge.Node{FS: files}, fixture.Release(t, "2.4"))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got the error %v", name, err)
		}
	}
}
