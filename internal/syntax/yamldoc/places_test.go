package yamldoc

import (
	"fmt"
	"sync"
	"testing"

	"ctrdlint/merge/source"
)

// Replays share a parsed file, and the first to ask for a place has its lines indexed.
func TestPlacesMayBeAskedForSideBySide(t *testing.T) {
	var data []byte
	for i := range 500 {
		data = fmt.Appendf(data, "key%d: value\n", i)
	}
	document, err := One(&source.File{Data: data})
	if err != nil {
		t.Fatal(err)
	}
	var group sync.WaitGroup
	for i, member := range document.MembersInOrder() {
		group.Go(func() {
			if got := member.ValueSpan().Line(); got != i+1 {
				t.Errorf("%s is on line %d, want %d", member.Name(), got, i+1)
			}
		})
	}
	group.Wait()
}
