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
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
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

// build compiles a package as the release archives are, static and without symbols, unless env says otherwise.
func build(b *testing.B, dir, pkg string, env ...string) string {
	b.Helper()
	binary := filepath.Join(b.TempDir(), "program")
	compile := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", binary, pkg)
	compile.Dir, compile.Env = dir, slices.Concat(os.Environ(), []string{"CGO_ENABLED=0"}, env)
	if output, err := compile.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	return binary
}

func ctrdlint(b *testing.B) string {
	b.Helper()
	return build(b, "../../..", "./cmd/ctrdlint")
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

func newestDump(b *testing.B, dir string) (dump command, release string) {
	b.Helper()
	binaries := oracle.Binaries(b)
	newest := binaries[len(binaries)-1]
	return command{dir, []string{newest.Path, "--config", "etc/containerd/config.toml", "config", "dump"}}, newest.Name
}

func BenchmarkOneTree(b *testing.B) {
	dir, source := b.TempDir(), b.TempDir()
	node(b, dir, 0)
	write(b, source+"/main.go", "package main\n\nfunc main() {}\n")
	dump, release := newestDump(b, dir)
	empty, check := command{dir, []string{build(b, source, "main.go")}}, command{dir, []string{ctrdlint(b), "check", "--containerd", release}}
	withCgo := command{dir, []string{build(b, "../../..", "./cmd/ctrdlint", "CGO_ENABLED=1"), "check", "--containerd", release}}
	installed(b, []command{empty, check, dump, withCgo}, func(b *testing.B, commands []command) {
		b.Helper()
		costs := race(b, 501, commands...)
		b.ReportMetric(ratio(costs[3], costs[0]), "cgo-check/empty")
		b.ReportMetric(ratio(costs[1], costs[0]), "check/empty")
		b.ReportMetric(ratio(costs[2], costs[0]), "dump/empty")
		b.ReportMetric(ratio(costs[1], costs[2]), "check/dump")
		b.ReportMetric(costs[1].wall.Seconds()*1000, "ms/check")
	})
}

func BenchmarkThousandTrees(b *testing.B) {
	dir := b.TempDir()
	dump, release := newestDump(b, dir)
	check, names := command{dir, []string{ctrdlint(b), "check", "--containerd", release}}, make([]string, 1000)
	for i := range names {
		names[i] = fmt.Sprintf("node-%d", i)
		node(b, filepath.Join(dir, names[i]), i)
	}
	check.args = append(check.args, names...)
	installed(b, []command{check, dump}, func(b *testing.B, commands []command) {
		b.Helper()
		dumps := make([]command, len(names))
		for i, name := range names {
			dumps[i] = command{filepath.Join(dir, name), commands[1].args}
		}
		// The checks are spread among the dumps, so that both meet the same noise.
		var checks []cost
		var inTurn, atOnce cost
		for share := range slices.Chunk(dumps, 50) {
			checks = append(checks, race(b, 1, commands[0])...)
			inTurn.wall += runAll(b, share, 1)
			atOnce.wall += runAll(b, share, runtime.NumCPU())
		}
		ours := median(checks)
		b.ReportMetric(ratio(inTurn, ours), "dumps/check")
		b.ReportMetric(ratio(atOnce, ours), "parallel-dumps/check")
		b.ReportMetric(ours.wall.Seconds()*1000, "ms/check")
		b.ReportMetric(ours.megabytes, "MB")
	})
}

func runAll(b *testing.B, commands []command, workers int) time.Duration {
	b.Helper()
	var running sync.WaitGroup
	start := time.Now()
	for share := range slices.Chunk(commands, (len(commands)+workers-1)/workers) {
		running.Go(func() {
			for _, each := range share {
				each.run(b)
			}
		})
	}
	running.Wait()
	return time.Since(start)
}
