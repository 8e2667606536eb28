package patch

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestHunks(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{"abc", "abc", ""},
		{"", "a", "@@ -0,0 +1,1 @@|+a"},
		{"abcdefghijkl", "aXcdefghijk", "@@ -1,5 +1,5 @@| a|-b|+X| c| d| e|@@ -9,4 +9,3 @@| i| j| k|-l"},
		{"abcdefgh", "bcdefg", "@@ -1,8 +1,6 @@|-a| b| c| d| e| f| g|-h"},
	} {
		before, after := strings.Split(c.before, ""), strings.Split(c.after, "")
		var got []string
		for _, hunk := range Hunks(before, after) {
			got = append(got, hunk.Header())
			for _, line := range hunk {
				got = append(got, line.Text(before, after))
			}
		}
		if strings.Join(got, "|") != c.want {
			t.Errorf("%q to %q gave %q", c.before, c.after, got)
		}
	}
}

func TestHunksTurnOneTextIntoTheOther(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOf(rapid.SampledFrom([]string{"", "a", "b", "c", "d", "e"}))
		before, after := texts.Draw(t, "before"), texts.Draw(t, "after")
		var patched []string
		done := 0
		for _, hunk := range Hunks(before, after) {
			patched, done = append(patched, before[done:hunk[0].Before]...), hunk[0].Before
			for _, line := range hunk {
				if line.Mark != '-' {
					patched = append(patched, line.Text(before, after)[1:])
				}
				if line.Mark != '+' {
					done++
				}
			}
		}
		if patched = append(patched, before[done:]...); !slices.Equal(patched, after) {
			t.Fatalf("the patch gives %q", patched)
		}
	})
}
