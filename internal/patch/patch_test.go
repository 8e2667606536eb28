package patch

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func file(name, before, after string) File { return File{name, []byte(before), []byte(after)} }

// lay makes a new working directory that holds the files as they were before.
func lay(t *testing.T, files ...File) {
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

func TestGitApplies(t *testing.T) {
	const credentials = "[t]\nport = 1\npassword = \"hunter2\"\n"
	files := []File{
		{"new/dir/hosts.toml", nil, []byte("a = 1\n")},
		file("empty.toml", "", "a = 1\n"),
		file("unterminated.toml", "a = 1", "a = 1\nb = 2"),
		file("crlf.toml", "a = 1\r\nb = 2\r\n", "a = 1\r\nb = 3\r\n"),
		file("with space/a b.toml", "a = 1\n", "a = 2\n"),
		file("odd \"é\t.toml", "a = 1\n", "a = 2\n"),
		file("secret.toml", "a = 1\n"+credentials+"b = 1\nc = 1\n", "a = 2\n"+credentials+"b = 2\nc = 1\n"),
	}
	lay(t, files...)
	whole, want := "", map[string]string{}
	for _, each := range files {
		text, exact := each.Unified(false)
		if !exact || strings.Contains(text, "hunter2") {
			t.Errorf("%s: exact is %v for\n%s", each.Name, exact, text)
		}
		whole, want[each.Name] = whole+text, string(each.After)
	}
	apply := exec.Command("git", "apply", "--whitespace=nowarn")
	apply.Stdin = strings.NewReader(whole)
	if out, err := apply.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s\n%s", err, out, whole)
	}
	if diff := cmp.Diff(want, tree(t)); diff != "" {
		t.Error(diff)
	}
}

func TestMovedSecretIsRedacted(t *testing.T) {
	moved := file("a.toml", "password = \"hunter2\"\n", "")
	if text, exact := moved.Unified(false); exact || strings.Contains(text, "hunter2") {
		t.Errorf("exact is %v for\n%s", exact, text)
	}
	if text, exact := moved.Unified(true); !exact || !strings.Contains(text, "hunter2") {
		t.Errorf("with secrets shown, exact is %v for\n%s", exact, text)
	}
}

var changes = []File{file("a.toml", "a", "A"), {"new/dir/b.toml", nil, []byte("B")}, file("dir/c.toml", "c", "C")}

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
