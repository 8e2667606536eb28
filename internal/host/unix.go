//go:build unix

package host

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

func copyOwner(file *os.File, like fs.FileInfo) {
	if stat, ok := like.Sys().(*syscall.Stat_t); ok {
		_ = file.Chown(int(stat.Uid), int(stat.Gid)) // Only root may give a file away.
	}
}

// noWait keeps a file that has become a pipe since it was looked at from holding up the run.
const noWait = syscall.O_NONBLOCK

var endingSignals = []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT}

// Scan implements snapshot.Scanner. An os.File would double the system calls.
func (disk) Scan(name string, buffer []byte) (int, bool) {
	file, err := syscall.Open("/"+name, syscall.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_CLOEXEC|noWait, 0)
	if errors.Is(err, syscall.EINTR) {
		return disk{}.Scan(name, buffer)
	} else if err != nil {
		return 0, false
	}
	defer func() { _ = syscall.Close(file) }()
	for count := 0; ; {
		read, err := syscall.Read(file, buffer[count:])
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return 0, false
		case read == 0 || count+read == len(buffer):
			return count + read, true
		default:
			count += read
		}
	}
}
