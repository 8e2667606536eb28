//go:build external && linux

package speed_test

import (
	"fmt"
	"testing"
)

// BenchmarkManyTargets reports what the commands that keep results take on 3,000 targets, and against 300.
func BenchmarkManyTargets(b *testing.B) {
	program, dirs := ctrdlint(b), [2]string{b.TempDir(), b.TempDir()}
	for i, count := range []int{300, 3000} {
		writeTargets(b, dirs[i], count)
	}
	for _, words := range [][]string{{"diff", "--to", "2.4"}, {"fix"}, {"migrate", "--to", "2.4"}} {
		args := append([]string{program, "--containerd", "1.7"}, words...)
		b.Run(words[0], func(b *testing.B) {
			for b.Loop() {
				costs := race(b, 3, command{dirs[0], args}, command{dirs[1], args})
				b.ReportMetric(ratio(costs[1], costs[0]), "x-time")
				b.ReportMetric(costs[1].megabytes, "MB")
			}
		})
	}
}

// writeTargets declares some nodes, each of which has a finding with a fix on 1.7.
func writeTargets(b *testing.B, dir string, count int) {
	b.Helper()
	write(b, dir+"/.ctrdlint.toml", repeat("[[target]]\nname = \"t%d\"\nlayers = [\"t%[1]d\"]\n", count))
	for i := range count {
		node(b, fmt.Sprintf("%s/t%d", dir, i), i)
	}
}

// BenchmarkMisspellings fixes one misspelt key in each of 300 runtimes.
func BenchmarkMisspellings(b *testing.B) {
	program, dir := ctrdlint(b), b.TempDir()
	write(b, dir+"/config.toml", "version = 2\n"+repeat(handler+"privileged_without_host_device = true\n", 300))
	check := command{dir, []string{program, "check", "--containerd", "2.4"}}
	fix := command{dir, []string{program, "fix", "--containerd", "2.4"}}
	for b.Loop() {
		costs := race(b, 7, fix, check)
		b.ReportMetric(ratio(costs[0], costs[1]), "fix/check")
	}
}
