//go:build external

package writer

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

// buildToolkit builds the nvidia-ctk that a module in fixtures/writers pins, and returns its path and version.
func buildToolkit(t *testing.T, module string) (binary, version string) {
	t.Helper()
	const toolkit = "github.com/NVIDIA/nvidia-container-toolkit"
	binary = filepath.Join(t.TempDir(), ctk)
	for _, args := range [][]string{{"build", "-o", binary, toolkit + "/cmd/nvidia-ctk"}, {"list", "-m", "-f", "{{.Version}}", toolkit}} {
		command := exec.CommandContext(t.Context(), "go", args...)
		command.Dir = module
		output, err := command.Output()
		if exit, hasOutput := errors.AsType[*exec.ExitError](err); hasOutput {
			t.Fatalf("go %s: %v\n%s", args[0], err, exit.Stderr)
		} else if err != nil {
			t.Fatal(err)
		}
		version = strings.TrimPrefix(strings.TrimSpace(string(output)), "v")
	}
	return binary, version
}

// drawConfig returns a main config file, in the spellings that people use.
func drawConfig(t *rapid.T, dir string) string {
	var lines []string
	add := func(choices ...string) {
		if line := rapid.SampledFrom(append(choices, "")).Draw(t, "line"); line != "" {
			lines = append(lines, line)
		}
	}
	add("version = 1", "version = 2", "version = 2 # old", "version=3", "version = 3", "version = 4")
	add("imports = []", `imports = ['conf.d/*.toml']`, fmt.Sprintf("imports = [\n  %q,\n  'more.toml',\n]", dir+"/conf.d/*.toml"))
	add("oom_score = -999", "oom_score = 0x10", `root = 'C:\data'`, `disabled_plugins = ["cri"]`, "broken =")
	add("[debug]\nlevel = \"\"\"\nwarn\"\"\"", "debug.level = 'info'", "metrics = { address = ':1338', grpc_histogram = true }")
	add("[plugins.'io.containerd.gc.v1.scheduler']\npause_threshold = 0.02", "[[plugins.x.list]]\na = 1\n[[plugins.x.list]]\nb = [[1], [2]]")
	plugin := "plugins." + rapid.SampledFrom([]string{"cri", `"io.containerd.grpc.v1.cri"`, `'io.containerd.cri.v1.runtime'`}).Draw(t, "plugin")
	add("["+plugin+"]", "["+plugin+"]\nenable_cdi = false\ncdi_spec_dirs = ['/a', \"/é\"]")
	add("[" + plugin + ".registry.mirrors.'docker.io']\nendpoint = ['https://mirror.example.com']")
	for _, name := range []string{"runc", "crun", "kata", "nvidia"} {
		table := "[" + plugin + ".containerd.runtimes." + name
		add(table+"]", table+"]\nruntime_type = 'io.containerd."+name+".v2'", table+"]\nruntime_type = ''\noptions = {}",
			table+".options]\nSystemdCgroup = true\nBinaryName = '"+name+"'", "", "")
	}
	for _, name := range []string{"runc", "kata", "nvidia", "gone"} {
		if rapid.IntRange(0, 4).Draw(t, "default") == 0 {
			lines = append(lines, "["+plugin+".containerd]\ndefault_runtime_name = '"+name+"'")
			break
		}
	}
	return strings.Join(lines, rapid.SampledFrom([]string{"\n", "\n\n# note\n", "\r\n"}).Draw(t, "ending")) + "\n"
}

// TestRealToolkit runs the real nvidia-ctk on generated trees. Its flags keep every path inside a temporary folder.
func TestRealToolkit(t *testing.T) {
	modules, err := filepath.Glob("../../../fixtures/writers/nvidia-ctk*/go.mod")
	if err != nil || len(modules) == 0 {
		t.Fatalf("no module pins nvidia-ctk: %v", err)
	}
	for _, module := range modules {
		binary, version := buildToolkit(t, filepath.Dir(module))
		t.Run(version, func(t *testing.T) {
			top := t.TempDir()
			rapid.Check(t, func(t *rapid.T) { compareWithToolkit(t, binary, version, top) })
		})
	}
}

func compareWithToolkit(t *rapid.T, binary, version, top string) {
	dir, err := os.MkdirTemp(top, "node")
	if err != nil {
		t.Fatal(err)
	}
	config := dir + "/config.toml"
	rec := recording{version: version, before: fstest.MapFS{}, after: map[string]string{}}
	if rapid.IntRange(0, 9).Draw(t, "has a config") > 0 {
		rec.before[config[1:]] = &fstest.MapFile{Data: []byte(drawConfig(t, dir))}
		if err := os.WriteFile(config, rec.before[config[1:]].Data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	args := []string{"runtime", "configure", "--runtime", "containerd", "--config=" + config}
	if number, _ := parseVersion(version); writesDropIn.Contains(number) {
		args = append(args, "--drop-in-config="+rapid.SampledFrom([]string{dir + "/conf.d/99-nvidia.toml", ""}).Draw(t, "drop-in"))
	}
	for _, flag := range []string{"--set-as-default", "--cdi.enabled", "--nvidia-runtime-name=gpu", "--runtime-path=/opt/runtime"} {
		if rapid.Bool().Draw(t, flag) {
			args = append(args, flag)
		}
	}
	rec.command = ctk + " " + strings.Join(args, " ")
	output, failure := exec.CommandContext(t.Context(), binary, args...).CombinedOutput()
	err = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(name)
		rec.after[name] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	files, fails := rec.replay(t)
	if diff := cmp.Diff(rec.after, files); diff != "" || fails != (failure != nil) {
		t.Fatalf("%s: the model fails: %v\n%s\nthe files differ (-real +model):\n%s", rec.command, fails, output, diff)
	}
}
