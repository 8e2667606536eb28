//go:build external

package systemd_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestAgreesWithSystemd holds the lines that are dropped, and the units that are refused, to systemd-analyze.
func TestAgreesWithSystemd(t *testing.T) {
	for _, lines := range []string{
		"", "Environment=A=%t/x B=5%% C=5% D=%-", `Environment="A=a%40b"`, "Environment=A=%z", "Environment=A=1 2",
		"Environment=1A=x", "EnvironmentFile=-etc/a", "killmode=process", "[Install]\nKillMode=process", "a word",
		"ExecStart=\nExecStart=/bin/true \\\n\n  --flag=1", "ExecStart=\nExecStart=/bin/true \\\n# why\n  --flag=1",
		"ExecStart=/bin/true again", "Type=oneshot\nExecStart=/bin/true again", "ExecStart=",
		"ExecStart=\nExecStart=/bin/true 5%z", "ExecStart=\r\nExecStart=/bin/true \\\r\n  --flag=1\r",
	} {
		text := "[Service]\nExecStart=/bin/true\n" + lines + "\n"
		file := filepath.Join(t.TempDir(), "a.service")
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		command := exec.Command("systemd-analyze", "verify", "--man=no", "--generators=no", file)
		said, err := command.CombinedOutput()
		if command.ProcessState == nil {
			t.Fatal(err)
		}
		refuses := err != nil
		ignores := !refuses && strings.Contains(string(said), "a.service:")
		service, _ := load(map[string]string{unit: text})
		if refuses != (len(service.Failures) > 0) || ignores != (len(service.Ignored) > 0) {
			t.Errorf("%q: we refuse %v and ignore %v; systemd says: %s", lines, service.Failures, service.Ignored, said)
		}
	}
}
