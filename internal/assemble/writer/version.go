package writer

import (
	"fmt"
	"strconv"
	"strings"

	"ctrdlint/internal/profile"
	"ctrdlint/merge/source"
)

// anyNumber stands for the newest minor or patch version that a range such as 25.x lets in.
const anyNumber = 1 << 20

// parseVersion reads a tag such as v1.17.8-ubuntu20.04, or a range such as ~0.4.0 or 25.x, of which it gives
// the newest version. It reports false if no number bounds that.
func parseVersion(spelled string) (profile.Version, bool) {
	spelled = strings.TrimSpace(spelled)
	if _, bound, isBounded := strings.Cut(spelled, "<"); isBounded {
		return newestWithin(bound)
	}
	rest := strings.TrimLeft(spelled, "=~^v ")
	numbers, count := [3]int{anyNumber, anyNumber, anyNumber}, 0
	for ; count < len(numbers); count++ {
		after := strings.TrimLeft(rest, "0123456789")
		number, err := strconv.Atoi(rest[:len(rest)-len(after)])
		if err != nil {
			break
		}
		numbers[count], rest = number, strings.TrimPrefix(after, ".")
	}
	switch {
	case strings.HasPrefix(spelled, "^") && numbers[0] > 0:
		numbers[1], numbers[2] = anyNumber, anyNumber
	case strings.HasPrefix(spelled, "^"), strings.HasPrefix(spelled, "~"):
		numbers[2] = anyNumber
	}
	return profile.Version{Major: numbers[0], Minor: numbers[1], Patch: numbers[2]}, count > 0
}

// newestWithin reads what follows the < of a range.
func newestWithin(bound string) (profile.Version, bool) {
	number, ok := parseVersion(strings.ReplaceAll(bound, "<", ""))
	if strings.HasPrefix(bound, "=") {
		return number, ok
	}
	for _, part := range []*int{&number.Patch, &number.Minor, &number.Major} {
		if *part%anyNumber > 0 {
			*part--
			break
		}
		*part = anyNumber
	}
	return number, ok
}

// versionOf returns the version by which something behaves, and says so if that is not the one that is named.
func (r *run) versionOf(named *value, what, newest string) profile.Version {
	last, isVersioned := parseVersion(newest)
	number, ok := parseVersion(named.text())
	place := func(at source.Span) string {
		if isFlag(at) {
			return at.File.Name
		}
		return at.String()
	}
	switch {
	case !isVersioned:
	case !ok || named.isUnknown:
		r.assume(fmt.Sprintf("%s names no version of %s, so the newest known, %s, is assumed", place(r.At), what, newest))
	case number.Compare(last) <= 0:
		return number
	case number.Major > last.Major || number.Minor > last.Minor && number.Minor != anyNumber:
		r.assume(fmt.Sprintf("%s names version %s of %s, which is judged as the newest known, %s",
			place(named.at), named.text(), what, newest))
	}
	return last
}

// spellVersion returns a version without the parts that a range leaves open.
func spellVersion(number profile.Version) string {
	return strings.ReplaceAll(number.String(), strconv.Itoa(anyNumber), "x")
}
