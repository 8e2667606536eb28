package profile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"ctrdlint/internal/profile"
	"ctrdlint/internal/testing/fixture"
	"ctrdlint/merge"
)

func TestRanges(t *testing.T) {
	const ranges profile.Range = "1.6.29-1.6, 1.7.16, 2.0-2.1.3, 2.3+"
	for version, want := range map[profile.Version]bool{
		{1, 6, 28}: false, {1, 6, 29}: true, {1, 6, 39}: true, {1, 7, 15}: false, {1, 7, 16}: true, {1, 7, 17}: false,
		{2, 0, 0}: true, {2, 1, 3}: true, {2, 1, 4}: false, {2, 3, 0}: true, {3, 0, 0}: true,
	} {
		if ranges.Contains(version) != want || profile.Range("").Contains(version) {
			t.Errorf("%s: want %t", version, want)
		}
	}
}

func TestEveryPatchLoads(t *testing.T) {
	for _, line := range profile.Lines() {
		for patch := range line.Patch + 1 {
			rel := fixture.Release(t, fmt.Sprintf("%s.%d", line.Line(), patch))
			if loaded := profile.Of(rel); loaded.ConfigVersion < 2 || !loaded.CRINeeds("io.containerd.grpc.v1.cri") || profile.SupportOf(rel).End == "" {
				t.Errorf("the profile of %s is incomplete", rel)
			}
		}
	}
}

func TestDefaultsAreTheRecordedOnes(t *testing.T) {
	entries, err := os.ReadDir(fixture.Path("conformance/defaults"))
	if err != nil || len(entries) == 0 {
		t.Fatal("no recorded defaults", err)
	}
	for _, entry := range entries {
		name := strings.TrimSuffix(entry.Name(), filepath.Ext(entry.Name()))
		result, err := merge.Simulate(merge.Node{FS: fstest.MapFS{}}, fixture.Release(t, name))
		if err != nil {
			t.Fatal(err)
		}
		for _, line := range fixture.Flatten(result.Printed().Data()).Differences(fixture.Defaults(t, name)) {
			t.Errorf("%s: %s", name, line)
		}
	}
}
