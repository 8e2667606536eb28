//go:build external && linux

package oracle

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	// insideVariable tells a test binary that it is the first process of new namespaces.
	insideVariable = "CTRDLINT_INSIDE_SANDBOX"
	sandboxFailed  = 99
)

// Enter must start the TestMain of a package that asks a Binary. In the namespaces that a Binary
// makes, it turns the process into containerd; anywhere else it returns at once.
func Enter() {
	if os.Getenv(insideVariable) == "" || os.Getpid() != 1 {
		return
	}
	fmt.Fprintln(os.Stderr, "sandbox:", enter(os.Args[1], os.Args[2], os.Args[3:]))
	os.Exit(sandboxFailed)
}

func enter(root, binary string, args []string) error {
	const program = "/.containerd"
	err := errors.Join(
		syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, ""),
		bind(binary, root+program),
		bind(os.DevNull, root+os.DevNull),
		mount("proc", root+"/proc"),
		bindLibraries(root),
	)
	if !slices.Contains(args, "dump") {
		err = errors.Join(err, mount("sysfs", root+"/sys"), mount("tmpfs", root+"/sys/fs/cgroup"), hideErofs(root),
			raiseLoopback())
	}
	if err != nil {
		return err
	}
	if err := errors.Join(syscall.Chroot(root), os.Chdir("/")); err != nil {
		return err
	}
	return syscall.Exec(program, append([]string{"containerd"}, args...), []string{"PATH=/usr/bin:/bin"})
}

// bindLibraries serves the distribution's packages, which are linked dynamically.
func bindLibraries(root string) (err error) {
	for _, libraries := range []string{"/lib/x86_64-linux-gnu", "/lib64/ld-linux-x86-64.so.2"} {
		if _, missing := os.Stat(libraries); missing == nil {
			err = errors.Join(err, bind(libraries, root+libraries))
		}
	}
	return err
}

func mount(kind, target string) error {
	var flags uintptr
	if kind == "sysfs" {
		flags = syscall.MS_RDONLY
	}
	return errors.Join(os.MkdirAll(target, 0o755), syscall.Mount(kind, target, kind, flags, ""))
}

// bind shows a host file or folder inside the root, read-only.
func bind(source, target string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	if _, missing := os.Stat(target); missing != nil && info.IsDir() {
		err = os.MkdirAll(target, 0o755)
	} else if missing != nil {
		err = errors.Join(os.MkdirAll(filepath.Dir(target), 0o755), os.WriteFile(target, nil, 0o644))
	}
	return errors.Join(err,
		syscall.Mount(source, target, "", syscall.MS_BIND, ""),
		syscall.Mount("", target, "", syscall.MS_BIND|syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))
}

// hideErofs makes the outcome independent of whether the host's kernel has that file system.
func hideErofs(root string) error {
	known, err := os.ReadFile("/proc/filesystems")
	if err != nil {
		return err
	}
	edited := root + "/.filesystems"
	return errors.Join(os.WriteFile(edited, []byte(strings.ReplaceAll(string(known), "\terofs\n", "")), 0o644),
		bind(edited, root+"/proc/filesystems"))
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_RUNNING)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
