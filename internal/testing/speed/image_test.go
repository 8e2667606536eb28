//go:build external && linux

package speed_test

import (
	"archive/tar"
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"testing"

	"ctrdlint/internal/testing/fixture"
	"ctrdlint/internal/testing/oracle"
)

// writeRootFS writes a tar of 1 GiB: a config, a real containerd, and some 40,000 slices of that program.
func writeRootFS(b *testing.B, name string) {
	b.Helper()
	binaries := oracle.Binaries(b)
	program, err := os.ReadFile(binaries[len(binaries)-1].Path)
	fixture.Must(b, err)
	file, err := os.Create(name)
	fixture.Must(b, err)
	buffered := bufio.NewWriterSize(file, 1<<20)
	archive, size := tar.NewWriter(buffered), 0
	add := func(name string, data []byte) {
		fixture.Must(b, archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(data))}))
		_, err := archive.Write(data)
		fixture.Must(b, err)
		size += len(data)
	}
	add("etc/containerd/config.toml", []byte("version = 2\n"))
	add("usr/bin/containerd", program)
	random := rand.New(rand.NewPCG(1, 1))
	for i := 0; size < 1<<30; i++ {
		length := 128 << random.IntN(12) * 5 / 9
		start := random.IntN(len(program) - length)
		add(fmt.Sprintf("usr/share/package-%d/file-%d", i/20, i), program[start:start+length])
	}
	fixture.Must(b, errors.Join(archive.Close(), buffered.Flush(), file.Close()))
}

// BenchmarkImage reports what checking a compressed image costs, against listing it with tar.
func BenchmarkImage(b *testing.B) {
	program, dir := ctrdlint(b), b.TempDir()
	writeRootFS(b, dir+"/root.tar")
	for _, form := range []struct {
		name     string
		compress []string
	}{
		{"root.tar.zst", []string{"zstd", "-q", "-f", "-1", "root.tar"}},
		{"root.tar.gz", []string{"gzip", "-k", "-f", "-1", "root.tar"}},
	} {
		b.Run(form.name, func(b *testing.B) {
			command{dir, form.compress}.run(b)
			for b.Loop() {
				check := command{dir, []string{program, "check", form.name}}
				costs := race(b, 3, check, command{dir, []string{"tar", "-tf", form.name}})
				b.ReportMetric(ratio(costs[0], costs[1]), "x-tar")
				b.ReportMetric(costs[0].wall.Seconds()*1000, "ms")
				b.ReportMetric(costs[0].megabytes, "MB")
			}
		})
	}
}
