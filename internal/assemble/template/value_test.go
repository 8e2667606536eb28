package template

import (
	"testing"

	"ctrdlint/merge/source"
)

func TestACopyOfAMapHasKeysOfItsOwn(t *testing.T) {
	var nowhere source.Span
	original := NewMap(nowhere)
	original.Set("both", NewInt(1, nowhere))
	copied := original.Clone()

	original.Set("original", NewInt(2, nowhere))
	if copied.Get("original").Kind != Undefined {
		t.Error("the copy has a key that the original got later")
	}
	copied.Set("copy", NewInt(3, nowhere))
	for name, want := range map[string][2]int64{"both": {1, 1}, "original": {2, 0}, "copy": {0, 3}} {
		if got := [2]int64{original.Get(name).Int, copied.Get(name).Int}; got != want {
			t.Errorf("%s in the original and the copy: got %v, want %v", name, got, want)
		}
	}
}
