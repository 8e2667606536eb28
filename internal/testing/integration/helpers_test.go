//go:build external

// Package integration tests the ways in which ctrdlint reaches its users: installs, the hook and the action.
package integration

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// shell runs scripts in one folder. $SOURCE is this checkout, and `commit` commits everything.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

func newShell(t *testing.T) *shell {
	t.Helper()
	source, err := filepath.Abs("../../..")
	if err != nil {
		t.Fatal(err)
	}
	return &shell{t: t, dir: t.TempDir(), env: []string{
		"SOURCE=" + source, "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}}
}

// expect runs a script, and requires an exit code and some texts in its output, which it returns.
func (s *shell) expect(status int, script string, texts ...string) string {
	s.t.Helper()
	const prelude = `commit() { git add -A && git commit -q -m "$1"; }` + "\n"
	run := exec.CommandContext(s.t.Context(), "bash", "-eo", "pipefail", "-c", prelude+script)
	run.Dir, run.Env = s.dir, append(os.Environ(), s.env...)
	out, err := run.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited || run.ProcessState.ExitCode() != status {
		s.t.Fatalf("%s\nwant exit code %d, got %v\n%s", script, status, err, out)
	}
	for _, text := range texts {
		if !strings.Contains(string(out), text) {
			s.t.Errorf("%s\nwant %q in\n%s", script, text, out)
		}
	}
	return string(out)
}

// publish makes the working tree a repository of its own, in the folder "ctrdlint", tagged v1.2.3.
func (s *shell) publish() {
	s.t.Helper()
	s.expect(0, `
		git init -q -b main ctrdlint
		git -C "$SOURCE" ls-files -z --cached --others --exclude-standard |
			tar -C "$SOURCE" --null --ignore-failed-read -T - -cf - | tar -C ctrdlint -xf -
		cd ctrdlint; commit source; git tag v1.2.3`)
}

// imageRepository makes the folder "image" a repository with a healthy GPU node, and enters it.
func (s *shell) imageRepository() {
	s.t.Helper()
	s.expect(0, `
		git init -q -b main image; cd image
		cp -r "$SOURCE/fixtures/examples/gpu-healthy" rootfs
		printf '[[target]]\nname = "gpu"\nlayers = ["rootfs"]\ncontainerd = ["1.7.27"]\nrequire_handlers = ["nvidia"]\n' >.ctrdlint.toml
		commit node`)
	s.env = append(s.env, "TOP="+s.dir)
	s.dir = filepath.Join(s.dir, "image")
}

const addBadDropIn = `cp "$SOURCE/fixtures/examples/gpu-incident/etc/containerd/conf.d/zz-registry.toml" rootfs/etc/containerd/conf.d/` + "\n"
