package main

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"ctrdlint/internal/profile"
	"ctrdlint/internal/testing/fixture"
)

func TestEveryPatchHasTheSchemaOfItsFiles(t *testing.T) {
	releases := os.DirFS("../releases")
	lines, err := readLines(releases)
	if difference := cmp.Diff(lines, profile.Lines()); err != nil || difference != "" {
		t.Fatalf("run `go generate ./internal/profile`: %v\n%s", err, difference)
	}
	for _, line := range lines {
		for patch := range line.Patch + 3 {
			rel := fixture.Release(t, fmt.Sprintf("%s.%d", line.Line(), patch))
			want, err := readSchema(releases, line, profile.VersionOf(rel))
			if got := profile.Of(rel).Root; err != nil || !reflect.DeepEqual(want, got) { // cmp.Equal is far slower.
				t.Fatalf("%s: run `go generate ./internal/profile`: %v\n%s", rel, err, cmp.Diff(want, got))
			}
		}
	}
}

func TestBadDataIsNamed(t *testing.T) {
	_, err := compile(fstest.MapFS{
		"hidden.toml": {}, "2.4.2/patches.toml": {},
		"2.4.2/defaults.toml": {Data: []byte("[open")},
	})
	if err == nil || !strings.HasPrefix(err.Error(), "2.4.2/defaults.toml: ") {
		t.Errorf("got %v", err)
	}
}
