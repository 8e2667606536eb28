package profile_test

import (
	"fmt"
	"testing"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge/release"
)

func TestSame(t *testing.T) {
	for _, c := range []struct {
		a, b any
		want bool
	}{
		{"5m", "5m0s", true},
		{"5m", "5s", false},
		{int64(1), 1.0, true},
		{int64(1), 1.5, false},
		{int64(1), "1", false},
		{[]any{"60s"}, []any{"1m"}, true},
		{[]any{}, map[string]any{}, false},
		{nil, []any{}, false},
	} {
		if profile.Same(c.a, c.b) != c.want || profile.Same(c.b, c.a) != c.want {
			t.Errorf("Same(%#v, %#v) is not %v both ways", c.a, c.b, c.want)
		}
	}
}

func TestMatch(t *testing.T) {
	sandbox := tomldoc.Key{"plugins", keys.Images, "pinned_images", "sandbox"}
	for pattern, want := range map[string]string{
		"sandbox": "sandbox", "sandbox_image": "sandbox_image", "pinned_*.sandbox": "sandbox",
		"v1.images.pinned_images.sandbox": "sandbox", "box": "", "pinned_images": "", "SANDBOX": "",
	} {
		parts, _ := tomldoc.ParseKey(pattern)
		if name, _ := profile.Match(sandbox, parts); name.Last() != want {
			t.Errorf("%s matches %q, want %q", pattern, name, want)
		}
	}
	if _, ok := profile.MatchFold(sandbox, tomldoc.Key{"SANDBOX"}); !ok {
		t.Error("MatchFold minds the letter case")
	}
}

func TestForm(t *testing.T) {
	for line, want := range map[string]string{"1.7": "bin_dir /x", "2.0": "bin_dir /x", "2.2": "bin_dirs [/x]"} {
		rel, _ := release.Parse(line)
		key, data := profile.Of(rel).Form(tomldoc.Key{"plugins", keys.CRI, "cni", "bin_dir"}, "/x")
		if got := fmt.Sprint(key.Last(), " ", data); got != want {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
}
