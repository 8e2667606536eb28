package verify

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/release"
	"ctrdlint/merge/source"
)

func simulate(tb testing.TB, config string) *merge.Result {
	tb.Helper()
	rel, err := release.Parse("1.7.32")
	if err != nil {
		tb.Fatal(err)
	}
	result, err := merge.Simulate(merge.Node{FS: fstest.MapFS{"etc/containerd/config.toml": {Data: []byte(config)}}}, rel)
	if err != nil {
		tb.Fatal(err)
	}
	return result
}

// The daemon copies default_runtime to runtimes.default, and each entry of auths to configs.
const (
	oldTables = `version = 2
[plugins."io.containerd.grpc.v1.cri"]
max_container_log_line_size = 5
containerd.default_runtime.runtime_type = "io.containerd.runc.v2"
registry.auths."https://r.example.com".password = "p"`
	oldTablesInfo = `{"config": {"sandboxImage": "registry.k8s.io/pause:3.8", "maxContainerLogSize": 5,
"registry": {"auths": {"https://r.example.com": {"password": "p"}}, "configs": {"r.example.com": {"auth": {"password": "p"}, "tls": null}}},
"containerd": {"defaultRuntimeName": "default", "runtimes": {
  "default": {"runtimeType": "io.containerd.runc.v2", "sandboxMode": "podsandbox"}, "runc": {"runtimeType": "io.containerd.runc.v2"}}}}}`
)

func TestWhatTheDaemonDerivesIsNoDifference(t *testing.T) {
	for change, want := range map[[2]string]string{
		{"", ""}:                              "",
		{`Size": 5`, `Size": 6`}:              "max_container_log_line_size",
		{`Name": "default"`, `Name": "runc"`}: "default_runtime_name",
	} {
		text := "WARN[0000] no crictl.yaml\n" + strings.Replace(oldTablesInfo, change[0], change[1], 1)
		state, err := Read(&source.File{Data: []byte(text)})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, difference := range Compare(state, simulate(t, oldTables)).Differences {
			got = append(got, difference.Key.Last())
		}
		if strings.Join(got, " ") != want {
			t.Errorf("with %q the differences are %q, want %q", change[1], got, want)
		}
	}
}

func FuzzAnyInputGetsAnAnswer(f *testing.F) {
	dump, err := os.ReadFile("../../fixtures/loaded/1.7.32/dump-after-sighup.toml")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(string(dump))
	f.Add(oldTablesInfo)
	result := simulate(f, oldTables)
	f.Fuzz(func(t *testing.T, text string) {
		state, err := Read(&source.File{Name: "saved", Data: []byte(text)})
		if err != nil {
			if !strings.Contains(err.Error(), "saved") {
				t.Errorf("the error does not name the file: %v", err)
			}
			return
		}
		if report := Compare(state, result).Report(&lint.Target{}, lint.OK); report.Agrees == (report.Next != "") {
			t.Errorf("the verdict and the advice disagree:\n%s", report.Text(false))
		}
	})
}
