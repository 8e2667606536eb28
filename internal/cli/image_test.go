package cli

import (
	"archive/tar"
	"bytes"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"ctrdlint/internal/testing/fixture"
)

func TestAnImageNeedsContainerdOrItsConfig(t *testing.T) {
	for name, want := range map[string]int{
		"etc/hostname":               exitCannotRun,
		"usr/bin/containerd":         exitClean,
		"etc/containerd/config.toml": exitFindings,
	} {
		var archive, output bytes.Buffer
		writer := tar.NewWriter(&archive)
		fixture.Must(t, writer.AddFS(fstest.MapFS{name: {Data: []byte("["), Mode: 0o755}}))
		fixture.Must(t, writer.Close())
		t.Chdir(t.TempDir())
		fixture.Must(t, os.WriteFile("node.tar", archive.Bytes(), 0o644))

		args := []string{"check", "--fail-on", "error", "node.tar"}
		if got := Main(args, strings.NewReader(""), &output, &output); got != want {
			t.Errorf("an image with only %s exits %d, want %d:\n%s", name, got, want, &output)
		}
	}
}
