package host

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ctrdlint/internal/patch"
)

func file(name, before, after string) patch.File {
	return patch.File{Name: name, Before: []byte(before), After: []byte(after)}
}

// lay makes a new working directory that holds the files as they were before.
func lay(t *testing.T, files ...patch.File) {
	t.Helper()
	t.Chdir(t.TempDir())
	for _, each := range files {
		if each.Before == nil {
			continue
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(each.Name), 0o755), os.WriteFile(each.Name, each.Before, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

// tree returns all that the working directory holds, with "/" for an empty directory.
func tree(t *testing.T) map[string]string {
	t.Helper()
	found := map[string]string{}
	err := filepath.WalkDir(".", func(name string, entry fs.DirEntry, err error) error {
		delete(found, filepath.Dir(name))
		if found[name] = "/"; err == nil && entry.Type().IsRegular() {
			var data []byte
			data, err = os.ReadFile(name)
			found[name] = string(data)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

var changes = []patch.File{file("a.toml", "a", "A"), {Name: "new/dir/b.toml", After: []byte("B")}, file("dir/c.toml", "c", "C")}

func TestWriteKeepsModes(t *testing.T) {
	lay(t, changes...)
	if err := Write(changes); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(map[string]string{"a.toml": "A", "new/dir/b.toml": "B", "dir/c.toml": "C"}, tree(t)); diff != "" {
		t.Error(diff)
	}
	for name, want := range map[string]fs.FileMode{"a.toml": 0o600, "new/dir/b.toml": 0o644} {
		if info, err := os.Stat(name); err != nil || info.Mode() != want {
			t.Errorf("%s: %v, %v; want the mode %v", name, info.Mode(), err, want)
		}
	}
}

func TestWriteIsAllOrNone(t *testing.T) {
	failLast := func(from, to string) error {
		if to == "dir/c.toml" {
			return errors.New("the disk is full")
		}
		return os.Rename(from, to)
	}
	for _, each := range []struct {
		want   string
		meddle func() error
		rename func(from, to string) error
	}{
		{"has changed", func() error { return os.WriteFile("dir/c.toml", []byte("x"), 0o600) }, os.Rename},
		{"has changed", func() error { return os.Remove("dir/c.toml") }, os.Rename},
		{"has changed", func() error { return os.MkdirAll("new/dir/b.toml", 0o755) }, os.Rename},
		{"through a link", func() error { return errors.Join(os.Rename("dir", "other"), os.Symlink("other", "dir")) }, os.Rename},
		{"the disk is full", func() error { return nil }, failLast},
	} {
		lay(t, changes...)
		if err := each.meddle(); err != nil {
			t.Fatal(err)
		}
		before := tree(t)
		if err := (&transaction{rename: each.rename}).write(changes); err == nil || !strings.Contains(err.Error(), each.want) {
			t.Errorf("got %v, want %q", err, each.want)
		}
		if diff := cmp.Diff(before, tree(t)); diff != "" {
			t.Errorf("%s: %s", each.want, diff)
		}
	}
}

func TestInterruptLeavesNoLitter(t *testing.T) {
	lay(t, changes...)
	before := tree(t)
	early := begin()
	early.interrupts <- os.Interrupt
	if err := early.write(changes); !errors.Is(err, errInterrupted) || !cmp.Equal(before, tree(t)) {
		t.Errorf("got %v and the files %v", err, tree(t))
	}

	// A real signal, which would end this test if it were not held back.
	late := begin()
	late.rename = func(from, to string) error {
		self, _ := os.FindProcess(os.Getpid())
		if err := self.Signal(syscall.SIGTERM); err != nil {
			return err
		}
		<-late.interrupts
		return os.Rename(from, to)
	}
	want := map[string]string{"a.toml": "A", "new/dir/b.toml": "B", "dir/c.toml": "C"}
	if err := late.write(changes); err != nil || !cmp.Equal(want, tree(t)) {
		t.Errorf("got %v and the files %v", err, tree(t))
	}
}
