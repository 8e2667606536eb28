//go:build external && linux

package speed_test

import (
	"fmt"
	"strings"
	"testing"
)

const (
	root    = "version = 2\nimports = [\"conf.d/*.toml\"]\n"
	handler = "[plugins.\"io.containerd.grpc.v1.cri\".containerd.runtimes.r%d]\nruntime_type = \"io.containerd.runc.v2\"\n"
	pod     = "---\napiVersion: v1\nkind: Pod\nmetadata: {name: p%d}\nspec:\n  runtimeClassName: r0\n  containers: [{name: c, image: example}]\n"
)

func repeat(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// BenchmarkTenTimes reports what ten times the input costs. The configs are clean on 2.4 and have findings
// on 1.7, where only the smaller input also pays for proving patches.
func BenchmarkTenTimes(b *testing.B) {
	program := ctrdlint(b)
	for _, input := range []struct {
		name  string
		write func(b *testing.B, dir string, count int) (flags []string)
	}{
		{"drop-ins", func(b *testing.B, dir string, count int) []string {
			b.Helper()
			write(b, dir+"/config.toml", root)
			for i := range count {
				write(b, fmt.Sprintf("%s/conf.d/%d.toml", dir, i), fmt.Sprintf("version = 2\n"+handler, i))
			}
			return nil
		}},
		{"keys", func(b *testing.B, dir string, count int) []string {
			b.Helper()
			write(b, dir+"/config.toml", root+repeat(handler+"sandboxer = \"podsandbox\"\n", count))
			return nil
		}},
		{"targets", func(b *testing.B, dir string, count int) []string {
			b.Helper()
			writeTargets(b, dir, count)
			return nil
		}},
		{"manifests", func(b *testing.B, dir string, count int) []string {
			b.Helper()
			node(b, dir, 0)
			write(b, dir+"/pods.yaml", repeat(pod, count))
			return []string{"--manifests", "pods.yaml"}
		}},
	} {
		for _, releases := range []string{"2.4", "1.7,2.4"} {
			b.Run(input.name+"/"+releases, func(b *testing.B) {
				var commands []command
				for _, count := range []int{500, 5000} {
					dir := b.TempDir()
					commands = append(commands, command{dir, append([]string{program, "check", "--containerd", releases}, input.write(b, dir, count)...)})
				}
				for b.Loop() {
					costs := race(b, 7, commands...)
					b.ReportMetric(ratio(costs[1], costs[0]), "x-time")
					b.ReportMetric(costs[1].megabytes/costs[0].megabytes, "x-memory")
					b.ReportMetric(costs[1].wall.Seconds()*1000, "ms/large")
					b.ReportMetric(costs[1].megabytes, "MB/large")
				}
			})
		}
	}
}
