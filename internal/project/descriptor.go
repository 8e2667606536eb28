package project

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// descriptor is an open regular file. It saves the system calls with which os.File prepares to poll.
type descriptor struct {
	number int
	path   string
}

func openRegular(file string) (fs.File, error) {
	number, err := uninterrupted(func() (int, error) { return syscall.Open(file, syscall.O_RDONLY|syscall.O_CLOEXEC, 0) })
	if err != nil {
		return nil, err
	}
	return descriptor{number, file}, nil
}

func (d descriptor) Read(buffer []byte) (int, error) {
	count, err := uninterrupted(func() (int, error) { return syscall.Read(d.number, buffer) })
	if count == 0 && len(buffer) > 0 {
		return 0, io.EOF
	}
	return max(count, 0), err
}

func (d descriptor) Stat() (fs.FileInfo, error) { return os.Lstat(d.path) }

func (d descriptor) Close() error { return syscall.Close(d.number) }

func uninterrupted(call func() (int, error)) (int, error) {
	for {
		if result, err := call(); !errors.Is(err, syscall.EINTR) {
			return result, err
		}
	}
}
