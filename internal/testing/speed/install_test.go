//go:build external && linux

package speed_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
)

// installed measures commands twice, each time with all their programs installed alike. How a
// file reached the page cache moves its start by up to a quarter, and a large one's most.
func installed(b *testing.B, commands []command, measure func(*testing.B, []command)) {
	b.Helper()
	for _, way := range []struct {
		name  string
		evict bool
	}{{"read-from-disk", true}, {"just-copied", false}} {
		b.Run(way.name, func(b *testing.B) {
			copies := make([]command, len(commands))
			for i, each := range commands {
				copies[i] = command{each.dir, slices.Clone(each.args)}
				copies[i].args[0] = filepath.Join(b.TempDir(), "program")
				if err := install(each.args[0], copies[i].args[0], way.evict); err != nil {
					b.Fatal(err)
				}
				copies[i].run(b) // This reads an evicted program in again.
			}
			for b.Loop() {
				measure(b, copies)
			}
		})
	}
}

func install(from, to string, evict bool) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE, 0o755)
	if err != nil {
		return err
	}
	if _, err = file.Write(content); err == nil && evict {
		err = errors.Join(file.Sync(), unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED))
	}
	return errors.Join(err, file.Close())
}
