package patch

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func file(name, before, after string) File {
	return File{Name: name, Before: []byte(before), After: []byte(after)}
}

func TestGitApplies(t *testing.T) {
	const credentials = "[t]\nport = 1\npassword = \"hunter2\"\n"
	files := []File{
		{Name: "new/dir/hosts.toml", After: []byte("a = 1\n")},
		file("empty.toml", "", "a = 1\n"),
		file("unterminated.toml", "a = 1", "a = 1\nb = 2"),
		file("crlf.toml", "a = 1\r\nb = 2\r\n", "a = 1\r\nb = 3\r\n"),
		file("with space/a b.toml", "a = 1\n", "a = 2\n"),
		file("odd \"é\t.toml", "a = 1\n", "a = 2\n"),
		file("secret.toml", "a = 1\n"+credentials+"b = 1\nc = 1\n", "a = 2\n"+credentials+"b = 2\nc = 1\n"),
	}
	dir, whole, old := t.TempDir(), "", fstest.MapFS{}
	for _, each := range files {
		text, exact := each.Unified(".", false)
		if !exact || strings.Contains(text, "hunter2") {
			t.Errorf("%s: exact is %v for\n%s", each.Name, exact, text)
		}
		whole += text
		if each.Before != nil {
			old[each.Name] = &fstest.MapFile{Data: each.Before}
		}
	}
	if err := os.CopyFS(dir, old); err != nil {
		t.Fatal(err)
	}
	apply := exec.Command("git", "apply", "--whitespace=nowarn")
	apply.Dir, apply.Stdin = dir, strings.NewReader(whole)
	if out, err := apply.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s\n%s", err, out, whole)
	}
	for _, each := range files {
		if got, err := os.ReadFile(filepath.Join(dir, each.Name)); !bytes.Equal(got, each.After) {
			t.Errorf("%s has %q, %v", each.Name, got, err)
		}
	}
}

func TestMovedSecretIsRedacted(t *testing.T) {
	moved := file("a.toml", "password = \"hunter2\"\n", "")
	if text, exact := moved.Unified(".", false); exact || strings.Contains(text, "hunter2") {
		t.Errorf("exact is %v for\n%s", exact, text)
	}
	if text, exact := moved.Unified(".", true); !exact || !strings.Contains(text, "hunter2") {
		t.Errorf("with secrets shown, exact is %v for\n%s", exact, text)
	}
}
