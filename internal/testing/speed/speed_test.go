//go:build external && linux

// Package speed_test measures whole processes against each other, in one run. docs/fidelity.md has the command.
package speed_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"ctrdlint/internal/testing/oracle"
)

// command is a process to measure.
type command struct {
	dir  string
	args []string
}

type cost struct {
	wall time.Duration
	// megabytes is the peak resident size.
	megabytes float64
}

func (c command) run(b *testing.B) cost {
	b.Helper()
	process := exec.Command(c.args[0], c.args[1:]...)
	process.Dir = c.dir
	start := time.Now()
	err := process.Run()
	wall := time.Since(start)
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != 1) {
		b.Errorf("%.200s: %v", strings.Join(c.args, " "), err)
		return cost{}
	}
	usage, _ := process.ProcessState.SysUsage().(*syscall.Rusage)
	return cost{wall, float64(usage.Maxrss) / 1024}
}

// race runs the commands in shuffled turns, so that all meet the same noise and the same
// forerunners, and returns the median of each.
func race(b *testing.B, rounds int, commands ...command) []cost {
	b.Helper()
	// Linux counts this process's peak size towards each child's, so make it small again.
	debug.FreeOSMemory()
	if err := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0); err != nil {
		b.Fatal(err)
	}
	runs := make([][]cost, len(commands))
	order := rand.New(rand.NewPCG(1, 1))
	for range rounds {
		for _, i := range order.Perm(len(commands)) {
			runs[i] = append(runs[i], commands[i].run(b))
		}
	}
	medians := make([]cost, len(commands))
	for i := range runs {
		medians[i] = median(runs[i])
	}
	b.ReportMetric(0, "ns/op")
	return medians
}

func median(costs []cost) cost {
	slices.SortFunc(costs, func(a, b cost) int { return int(a.wall - b.wall) })
	return costs[len(costs)/2]
}

func ratio(a, b cost) float64 { return float64(a.wall) / float64(b.wall) }

// build compiles a checkout as the release archives are, static and without symbols.
func build(b *testing.B, dir string) string {
	b.Helper()
	binary := filepath.Join(b.TempDir(), "program")
	compile := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", binary, "./cmd/ctrdlint")
	compile.Dir, compile.Env = dir, append(os.Environ(), "CGO_ENABLED=0")
	if output, err := compile.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	return binary
}

func ctrdlint(b *testing.B) string {
	b.Helper()
	return build(b, "../../..")
}

func write(b *testing.B, name, text string) {
	b.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
		b.Fatal(err)
	}
}

// node writes a healthy three-file tree that differs by its number. Its imports are relative, so
// that containerd reads the same files without a chroot.
func node(b *testing.B, dir string, number int) {
	b.Helper()
	for _, name := range []string{"config.toml", "conf.d/99-nvidia.toml", "conf.d/zz-registry.toml"} {
		text, err := os.ReadFile("../../../fixtures/examples/gpu-incident/etc/containerd/" + name)
		if err != nil {
			b.Fatal(err)
		}
		changes := strings.NewReplacer("/etc/containerd/conf.d", "conf.d", "pause:3.9", fmt.Sprintf("pause:3.%d", number))
		write(b, filepath.Join(dir, "etc/containerd", name), changes.Replace(string(text)))
	}
}

func newestDump(b *testing.B, dir string) command {
	b.Helper()
	binaries := oracle.Binaries(b)
	newest := binaries[len(binaries)-1]
	return command{dir, []string{newest.Path, "--config", "etc/containerd/config.toml", "config", "dump"}}
}

func BenchmarkOneTree(b *testing.B) {
	dir := b.TempDir()
	node(b, dir, 0)
	check := command{dir, []string{ctrdlint(b), "check", "--containerd", "2.4"}}
	for b.Loop() {
		costs := race(b, 501, check, newestDump(b, dir))
		b.ReportMetric(ratio(costs[0], costs[1]), "check/dump")
		b.ReportMetric(costs[0].wall.Seconds()*1000, "ms/check")
	}
}

// BenchmarkCompare compares nodes of 10 kinds, against one real dump for each.
func BenchmarkCompare(b *testing.B) {
	program := ctrdlint(b)
	for _, count := range []int{1000, 10_000} {
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			dir := b.TempDir()
			for i := range count {
				node(b, fmt.Sprintf("%s/node-%d", dir, i), i%10)
			}
			for b.Loop() {
				compare := race(b, 9, command{dir, []string{program, "compare", "--containerd", "2.4", "."}})[0]
				dump := race(b, 101, newestDump(b, dir+"/node-0"))[0]
				b.ReportMetric(ratio(compare, dump)/float64(count), "compare/dumps")
				b.ReportMetric(compare.wall.Seconds()*1000, "ms")
				b.ReportMetric(compare.megabytes, "MB")
			}
		})
	}
}
