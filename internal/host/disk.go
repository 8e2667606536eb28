// Package host is ctrdlint's only way to the disk, git and standard input.
package host

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"strings"
	"sync"
	"syscall"

	"ctrdlint/internal/snapshot"
)

// disk is the machine that ctrdlint runs on.
type disk struct{ stdin func() ([]byte, error) }

// New returns the files around this process. It reads stdin only if a path is "-", and only once.
func New(stdin io.Reader) (*snapshot.Snapshot, error) {
	dir, err := syscall.Getwd() // Unlike os.Getwd, it gives a path without links.
	if err != nil {
		return nil, fmt.Errorf("working directory: %w", err)
	}
	return At(dir, stdin), nil
}

// At returns the disk as seen from a working directory, whose path holds no link.
func At(dir string, stdin io.Reader) *snapshot.Snapshot {
	read := func() ([]byte, error) { return snapshot.ReadAtMost(stdin, snapshot.MaxInputSize) }
	return snapshot.New(disk{sync.OnceValues(read)}, dir)
}

func (disk) Lstat(name string) (fs.FileInfo, error) {
	info, err := os.Lstat("/" + name)
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, syscall.ENAMETOOLONG) {
		return nil, syscall.ENOENT // No file can have such a name.
	}
	return info, err
}

func (disk) ReadLink(name string) (string, error)       { return os.Readlink("/" + name) }
func (disk) ReadDir(name string) ([]fs.DirEntry, error) { return os.ReadDir("/" + name) }

func (disk) Open(name string) (fs.File, error) {
	return os.OpenFile("/"+name, os.O_RDONLY|noWait, 0)
}

func (disk) Tracked(dir string) ([]string, bool) {
	output, err := git(dir, "ls-files", "-z", "--cached", "--others", "--exclude-standard").Output()
	if err != nil || len(output) == 0 {
		return nil, false
	}
	return strings.Split(strings.TrimSuffix(string(output), "\x00"), "\x00"), true
}

func (disk) Submodule(dir string) (string, bool) {
	output, _ := git(path.Dir(dir), "--literal-pathspecs", "ls-files", "--stage", "--", path.Base(dir)).Output()
	if fields := strings.Fields(string(output)); len(fields) > 1 && fields[0] == "160000" {
		return fields[1], true
	}
	return "", false
}

func (d disk) Stream(typed string) ([]byte, error) {
	if !strings.HasPrefix(typed, "/dev/fd/") {
		return d.stdin()
	}
	opened, err := os.Open(typed)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer func() { _ = opened.Close() }()
	return snapshot.ReadAtMost(opened, snapshot.MaxInputSize)
}

// git returns a command that starts none of the programs that a repository's own config may name.
func git(dir string, args ...string) *exec.Cmd {
	command := exec.Command("git", append([]string{"-c", "core.fsmonitor=false"}, args...)...)
	command.Dir = dir
	return command
}
