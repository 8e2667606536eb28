package profile

import (
	"cmp"
	"fmt"
	"math"
	"strings"
)

// Version is a containerd release number.
type Version struct{ Major, Minor, Patch int }

func (v Version) String() string { return fmt.Sprintf("%d.%d.%d", v.Major, v.Minor, v.Patch) }

// Line returns the version without its patch number, such as "1.7".
func (v Version) Line() string { return fmt.Sprintf("%d.%d", v.Major, v.Minor) }

// Compare orders versions from old to new.
func (v Version) Compare(other Version) int {
	return cmp.Or(cmp.Compare(v.Major, other.Major), cmp.Compare(v.Minor, other.Minor),
		cmp.Compare(v.Patch, other.Patch))
}

// Range is a set of releases, such as "1.6.29-1.6, 1.7.16+". Both ends count, and an end
// with no patch number takes in the whole line.
type Range string

// Contains reports whether the release is in the range.
func (r Range) Contains(v Version) bool {
	for part := range strings.SplitSeq(string(r), ", ") {
		part, open := strings.CutSuffix(part, "+")
		first, last, found := strings.Cut(part, "-")
		if !found {
			last = first
		}
		if part != "" && v.Compare(bound(first, 0)) >= 0 && (open || v.Compare(bound(last, math.MaxInt)) <= 0) {
			return true
		}
	}
	return false
}

func bound(text string, missing int) Version {
	numbers := [3]int{missing, missing, missing}
	at, number := 0, 0
	for _, char := range []byte(text) {
		if char == '.' {
			at, number = at+1, 0
		} else {
			number = number*10 + int(char-'0')
			numbers[at] = number
		}
	}
	return Version{numbers[0], numbers[1], numbers[2]}
}
