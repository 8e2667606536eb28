//go:build external

package lsp

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ctrdlint/internal/testing/fixture"
)

func TestNeovim(t *testing.T) {
	home := t.TempDir()
	if output, err := exec.Command("go", "build", "-o", home, "ctrdlint/cmd/ctrdlint").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	page, err := os.ReadFile(fixture.Path("../docs/editor.md"))
	fixture.Must(t, err)
	_, setup, _ := strings.Cut(string(page), "```lua\n")
	setup, _, _ = strings.Cut(setup, "```")
	fixture.Must(t, os.WriteFile(home+"/setup.lua", []byte(setup), 0o600))
	script, err := filepath.Abs("testdata/neovim.lua")
	fixture.Must(t, err)

	neovim := exec.CommandContext(t.Context(), "nvim", "--clean", "--headless", "-n", "-l", script)
	neovim.Env = append(os.Environ(), "SETUP="+home+"/setup.lua", "XDG_STATE_HOME="+home, "PATH="+home+":"+os.Getenv("PATH"))
	neovim.Dir = fixture.Files{
		".ctrdlint.toml":                            "containerd = [\"1.7.27\"]\n",
		"node/etc/containerd/config.toml":           rootText,
		"node/etc/containerd/conf.d/a.toml":         firstText,
		"roles/containerd/tasks/main.yml":           "- template: {src: config.toml.j2, dest: /etc/containerd/config.toml}\n",
		"roles/containerd/defaults/main.yml":        "state: /run/other\nscore: 5\n",
		"roles/containerd/templates/config.toml.j2": "version = 2\nstate = \"{{ state }}\"\noom_score = {{ score }}\n",
		"install.sh": "#!/bin/sh\ncat >/etc/containerd/config.toml <<EOF\nversion = 2\noom_score = 1\nEOF\n",
	}.Write(t)
	if output, err := neovim.CombinedOutput(); err != nil || !strings.Contains(string(output), "all is well") {
		t.Errorf("%v\n%s", err, output)
	}
}
