package gitfs

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// shell runs a script in a new folder, with a git that has no settings but an author.
func shell(t *testing.T, script string) string {
	t.Helper()
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	const prelude = `commit() { git add -A && git -c user.name=test -c user.email=test@example.com commit -q --allow-empty -m "$1"; }` + "\n"
	run := exec.CommandContext(t.Context(), "sh", "-ec", prelude+script)
	run.Dir = t.TempDir()
	if out, err := run.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return run.Dir
}

func TestReadsTheMergeBase(t *testing.T) {
	dir := shell(t, `
		git init -q -b main
		mkdir a 'é d'; echo base >a/f; echo x >a.toml; echo y >'é d/t	b'; ln -s /a/f link
		head -c 17000000 /dev/zero >big
		git init -q sub; (cd sub; echo old >s; commit one)
		commit base 2>/dev/null
		git branch topic; echo main >a/f; commit later
		git checkout -q topic; echo topic >a/f; (cd sub; echo new >s; commit two); commit topic; echo dirty >a/f`)
	base, err := FindBase(t.Context(), filepath.Join(dir, "a"), "main")
	if err != nil {
		t.Fatal(err)
	}
	defer base.Close()
	if err := base.List(t.Context()); err != nil {
		t.Fatal(err)
	}

	if _, err = fs.ReadFile(base, "big"); err == nil || !strings.Contains(err.Error(), "too large") {
		t.Errorf("a huge file gave %v", err)
	}
	for name, want := range map[string]string{"a/f": "base\n", "é d/t\tb": "y\n", "sub/s": "old\n"} {
		if got, err := fs.ReadFile(base, name); string(got) != want {
			t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
		}
	}
	if target, err := fs.ReadLink(base, "link"); target != "/a/f" {
		t.Errorf("the link leads to %q (%v)", target, err)
	}
	if _, err = fs.Lstat(base, "absent"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
	entries, _ := fs.ReadDir(base, ".")
	var names []string
	for _, found := range entries {
		names = append(names, found.Name())
	}
	if want := []string{"a", "a.toml", "big", "link", "sub", "é d"}; !slices.Equal(names, want) {
		t.Errorf("the top holds %q, want %q", names, want)
	}
	if data, _ := os.ReadFile(filepath.Join(dir, "a/f")); string(data) != "dirty\n" {
		t.Errorf("the checkout now holds %q", data)
	}
}

func TestSaysWhatToDo(t *testing.T) {
	dir := shell(t, `
		mkdir plain; git init -q -b main full; cd full
		commit one; commit two; git checkout -q --orphan other; commit three; git checkout -q main
		git clone -q --depth 1 "file://$PWD" ../shallow`)
	t.Setenv("GIT_CEILING_DIRECTORIES", dir)
	expect := func(folder, ref, want string) {
		if _, err := FindBase(t.Context(), filepath.Join(dir, folder), ref); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s in %s gave %v, want %q", ref, folder, err, want)
		}
	}
	expect("plain", "main", "inside a git checkout")
	expect("full", "mian", `no commit "mian"`)
	expect("full", "--all", `no commit "--all"`)
	expect("full", "other", "no commit in common")
	expect("shallow", "HEAD~1", "git fetch --unshallow")
	t.Setenv("PATH", dir)
	expect("full", "main", "git is not installed")
}
