package host

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"slices"

	"ctrdlint/internal/patch"
)

// The modes of what is created, whatever the umask: they end up in a node image.
const (
	newFileMode fs.FileMode = 0o644
	newDirMode  fs.FileMode = 0o755
)

var (
	errChanged     = errors.New("has changed since it was read")
	errInterrupted = errors.New("interrupted, so no file was written")
)

// transaction is a write of several files that can be taken back.
type transaction struct {
	rename func(from, to string) error
	// interrupts has the signals that would have ended the process.
	interrupts chan os.Signal
	// made are the directories and temporary files, in the order of their making.
	made []string
}

// staged is a file's new content, and a copy of its old, in temporary files beside it.
type staged struct {
	patch.File

	next, previous string
}

// Write replaces or creates all the files, or none. It refuses if one is not as it was read, or
// if a link leads to it. A file keeps its mode and, where the user may set it, its owner.
// An interrupt cancels the write if no file is replaced yet, and otherwise lets it finish.
func Write(files []patch.File) error { return begin().write(files) }

// Create writes a new file, and fails if anything is at its path.
func Create(name string, data []byte) error {
	t := begin()
	defer t.cleanUp()
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, newFileMode)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		t.made = append(t.made, name)
	}
	return err
}

// Replace puts a file in place in one step, whatever was there, so that a failure leaves the old one whole.
func Replace(name string, data []byte) error {
	t := begin()
	defer t.cleanUp()
	old, _ := os.Stat(name) // There need be none.
	temporary, err := t.temporary(filepath.Dir(name), data, old)
	if err != nil {
		return err
	}
	return t.rename(temporary, name)
}

// begin holds back the signals that end a process, until cleanUp.
func begin() *transaction {
	t := &transaction{rename: os.Rename, interrupts: make(chan os.Signal, 1)}
	for _, each := range endingSignals {
		if !signal.Ignored(each) {
			signal.Notify(t.interrupts, each)
		}
	}
	return t
}

func (t *transaction) write(files []patch.File) error {
	defer t.cleanUp()
	all := make([]staged, len(files))
	for i, file := range files {
		if len(t.interrupts) > 0 {
			return errInterrupted
		}
		all[i].File = file
		if err := t.stage(&all[i]); err != nil {
			return unwritten(file, err)
		}
	}
	for _, file := range files { // Again, as late as can be.
		if _, err := verify(file); err != nil {
			return unwritten(file, err)
		}
	}
	for i, each := range all {
		if err := t.rename(each.next, each.Name); err != nil {
			if failed := t.undo(all[:i]); failed != nil {
				return fmt.Errorf("%s: %w; and the files before it could not be put back: %w", each.Name, err, failed)
			}
			return unwritten(each.File, err)
		}
	}
	return nil
}

func unwritten(file patch.File, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return fmt.Errorf("%s: %w, so no file was written", file.Name, err)
}

// verify returns what is known of the file on disk; nil for one that is rightly absent.
func verify(f patch.File) (fs.FileInfo, error) {
	for at := f.Name; at != filepath.Dir(at); at = filepath.Dir(at) {
		if info, err := os.Lstat(at); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return nil, errors.New("is reached through a link")
		}
	}
	info, err := os.Lstat(f.Name)
	switch absent := errors.Is(err, fs.ErrNotExist); {
	case absent && f.Before == nil:
		return nil, nil
	case err != nil && !absent:
		return nil, err
	case absent || f.Before == nil || !info.Mode().IsRegular() || info.Size() != int64(len(f.Before)):
		return nil, errChanged
	}
	data, err := os.ReadFile(f.Name)
	if err == nil && !bytes.Equal(data, f.Before) {
		err = errChanged
	}
	return info, err
}

func (t *transaction) stage(file *staged) error {
	info, err := verify(file.File)
	if err != nil {
		return err
	}
	dir := filepath.Dir(file.Name)
	if info == nil {
		err = t.makeDir(dir)
	} else {
		file.previous, err = t.temporary(dir, file.Before, info)
	}
	if err == nil {
		file.next, err = t.temporary(dir, file.After, info)
	}
	return err
}

func (t *transaction) makeDir(dir string) error {
	if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := t.makeDir(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, newDirMode); err != nil {
		return err
	}
	t.made = append(t.made, dir)
	return os.Chmod(dir, newDirMode)
}

// temporary writes a file with the mode and owner of another, if there is one.
func (t *transaction) temporary(dir string, data []byte, like fs.FileInfo) (string, error) {
	file, err := os.CreateTemp(dir, ".ctrdlint-*.tmp")
	if err != nil {
		return "", err
	}
	t.made = append(t.made, file.Name())
	_, err = file.Write(data)
	mode := newFileMode
	if like != nil {
		mode = like.Mode()
		copyOwner(file, like)
	}
	return file.Name(), errors.Join(err, file.Chmod(mode), file.Sync(), file.Close())
}

func (t *transaction) undo(done []staged) error {
	var failures []error
	for _, each := range done {
		if each.Before == nil {
			failures = append(failures, os.Remove(each.Name))
		} else {
			failures = append(failures, os.Rename(each.previous, each.Name))
		}
	}
	return errors.Join(failures...)
}

func (t *transaction) cleanUp() {
	for _, name := range slices.Backward(t.made) {
		_ = os.Remove(name) // It fails for what is in use: a file that was renamed, a directory that got one.
	}
	signal.Stop(t.interrupts)
}
