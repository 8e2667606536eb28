//go:build external && linux

// Package oracle asks real containerd binaries what they make of a tree, for tests. Each run gets
// private mount, network, process and IPC namespaces, and a throw-away root directory.
package oracle

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"testing/fstest"

	"ctrdlint/internal/testing/fixture"
	"ctrdlint/merge"
	"ctrdlint/merge/release"
)

// Binary is a real containerd.
type Binary struct {
	// Name is its version, which may be newer than any that Release stands for.
	Name, Path string
	Release    release.Release
}

// Binaries returns those in the folder $CTRDLINT_ORACLES, each named after its version, or skips the test.
func Binaries(tb testing.TB) []Binary {
	tb.Helper()
	dir := os.Getenv("CTRDLINT_ORACLES")
	if dir == "" {
		tb.Skip("CTRDLINT_ORACLES is not set; .ci/oracle builds the binaries and sets it")
	}
	entries, err := os.ReadDir(dir)
	if err != nil || len(entries) == 0 {
		tb.Fatalf("no containerd in %s: %v", dir, err)
	}
	var binaries []Binary
	for _, entry := range entries {
		binaries = append(binaries, Binary{entry.Name(), filepath.Join(dir, entry.Name()), fixture.Release(tb, entry.Name())})
	}
	slices.SortFunc(binaries, func(a, b Binary) int { return a.Release.Compare(b.Release) })
	return binaries
}

// ErrRefused is the error of a dump that containerd itself refuses.
var ErrRefused = errors.New("containerd refuses the files")

// Dump returns the output of `containerd config dump`.
func (b Binary) Dump(tree fstest.MapFS) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	err := b.with(tree, []string{"config", "dump"}, func(command *exec.Cmd) error {
		command.Stdout, command.Stderr = &stdout, &stderr
		return command.Run()
	})
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() != sandboxFailed {
		err = ErrRefused
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %.600s", err, stderr.Bytes())
	}
	return stdout.Bytes(), nil
}

// with lays the tree out, and hands run the command that starts containerd inside it.
func (b Binary) with(tree fstest.MapFS, args []string, run func(*exec.Cmd) error) error {
	root, err := os.MkdirTemp("", "oracle")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(root) }()
	for name, file := range tree {
		if err := create(filepath.Join(root, name), file); err != nil {
			return err
		}
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	command := exec.Command(self, slices.Concat([]string{root, b.Path, "--config", merge.DefaultConfig}, args)...)
	command.Env = []string{insideVariable + "=1"}
	command.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWNET | syscall.CLONE_NEWPID | syscall.CLONE_NEWIPC,
		Pdeathsig:  syscall.SIGKILL,
	}
	return run(command)
}

func create(name string, file *fstest.MapFile) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	switch file.Mode.Type() {
	case fs.ModeDir:
		return os.MkdirAll(name, 0o755)
	case fs.ModeSymlink:
		return os.Symlink(string(file.Data), name)
	default:
		return os.WriteFile(name, file.Data, 0o644)
	}
}
