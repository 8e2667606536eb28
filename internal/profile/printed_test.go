package profile_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ctrdlint/internal/profile"
	"ctrdlint/merge/release"
)

func TestPrintedIsWhatReleasesPrint(t *testing.T) {
	names, _ := filepath.Glob("../../fixtures/conformance/defaults/*.toml")
	if len(names) == 0 {
		t.Fatal("no default configs are recorded")
	}
	for _, name := range names {
		rel, err := release.Parse(strings.TrimSuffix(filepath.Base(name), ".toml"))
		if err != nil {
			t.Fatal(err)
		}
		want, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(string(want), profile.Printed(rel)); diff != "" {
			t.Errorf("containerd %s (-recorded +printed):\n%s", rel, diff)
		}
	}
}

func TestEveryLineHasPrintedText(t *testing.T) {
	for _, rel := range release.Lines() {
		if !strings.Contains(profile.Printed(rel), "SystemdCgroup = false\n") {
			t.Errorf("containerd %s prints no cgroup driver", rel)
		}
	}
}
