package host

import (
	"errors"
	"fmt"
	"os"
)

// Create writes a new file, and fails if anything is at its path.
func Create(name string, data []byte) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(name)
	}
	return err
}

// Replace puts a file in place in one step, so that a failure leaves the old one whole.
func Replace(name string, data []byte) error {
	temporary := fmt.Sprintf("%s.%d", name, os.Getpid())
	if err := Create(temporary, data); err != nil {
		return err
	}
	err := os.Rename(temporary, name)
	if err != nil {
		_ = os.Remove(temporary)
	}
	return err
}
