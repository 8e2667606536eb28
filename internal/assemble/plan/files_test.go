package plan

import (
	"fmt"
	"testing"
	"testing/fstest"

	"ctrdlint/internal/text"
	"ctrdlint/merge/release"
	"ctrdlint/merge/source"
)

func TestDirectoriesAreCopiedAndRemovedOverTheBase(t *testing.T) {
	var by source.Span
	node := &Machine{Choices: &Choices{}, Base: fstest.MapFS{"a/one": {Data: []byte("1")}, "a/sub/two": {Data: []byte("2")}}}
	node.Append("/a/one", text.Derive("+", by), by)
	node.Copy("/a", "/b", by)
	node.Remove("/a", by)
	copied, _ := node.File("/b/one")
	got := fmt.Sprintf("%s %v %v %v", copied.Text, node.Below("/"), node.IsDir("/a"), node.Open("/a/sub/two", by).Removed)
	if want := "1+ [/b/one /b/sub/two] false true"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnAppendToAnUnknownConfigAssumesItsVersion(t *testing.T) {
	for added, start := range map[string]string{
		`[plugins."io.containerd.grpc.v1.cri"]`: "version = 2\n",
		"[debug]":                               "version = 4\n",
		"version = 3":                           "",
	} {
		node := Replay(nil, Plan{Run: func(*Machine) {}}, Inputs{Release: release.Newest()})
		node.Append(DefaultConfig, text.Derive(added, source.Span{}), source.Span{})
		if file, _ := node.File(DefaultConfig); file.Text.String() != start+added || !file.Assumed || len(node.Assumptions) != 1 {
			t.Errorf("got %q, assuming %q", file.Text, node.Assumptions)
		}
	}
}
