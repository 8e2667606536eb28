// Package release names the containerd releases that can be simulated.
package release

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"ctrdlint/internal/profile"
)

// Release is a containerd release that has a profile. The zero Release is none.
type Release struct {
	version profile.Version
	// asked is the unknown, newer release for which this one stands in.
	asked string
}

// Lines returns the newest known release of every line, oldest first.
func Lines() []Release {
	var newest []Release
	for _, version := range profile.Lines() {
		newest = append(newest, Release{version: version})
	}
	return newest
}

// Newest returns the newest known release.
func Newest() Release {
	lines := profile.Lines()
	return Release{version: lines[len(lines)-1]}
}

// unstated is a part of a release number that was left out or given as "*".
const unstated = math.MaxInt

// Parse reads a release as pins and packages spell it: "1.7.27", "1.7", "1.7.*", "2.*",
// "v2.3.4-k3s1" or "1.6.20~ds1-1+deb12u3". A missing part means the newest known. A release
// newer than those known gives the nearest one, whose StandsInFor says so.
func Parse(text string) (Release, error) {
	lines := profile.Lines()
	newest := lines[len(lines)-1]
	asked, ok := parseNumber(text)
	if !ok {
		return Release{}, fmt.Errorf("unknown containerd release %q: write it like 1.7.27, 1.7 or 2.*", text)
	}
	for _, line := range slices.Backward(lines) {
		switch {
		case line.Major != asked.Major || line.Minor != asked.Minor && asked.Minor != unstated:
		case asked.Patch == unstated:
			return Release{version: line}, nil
		case asked.Patch > line.Patch:
			return Release{version: line, asked: text}, nil
		default:
			return Release{version: asked}, nil
		}
	}
	if asked.Compare(newest) > 0 {
		return Release{version: newest, asked: text}, nil
	}
	known := make([]string, len(lines))
	for i, line := range lines {
		known[i] = line.Line()
	}
	return Release{}, fmt.Errorf("unknown containerd release %q: the known lines are %s", text,
		strings.Join(known, ", "))
}

func parseNumber(text string) (profile.Version, bool) {
	text = strings.TrimSpace(text)
	if epoch, rest, found := strings.Cut(text, ":"); found && len(epoch) == 1 {
		text = rest
	}
	text = strings.TrimPrefix(text, "v")
	if suffix := strings.IndexAny(text, "-+~"); suffix >= 0 {
		text = text[:suffix]
	}
	numbers := [3]int{unstated, unstated, unstated}
	parts := strings.Split(text, ".")
	if len(parts) > len(numbers) {
		return profile.Version{}, false
	}
	for i, part := range parts {
		if i > 0 && (part == "*" || part == "x") {
			continue
		}
		number, err := strconv.ParseUint(part, 10, 16)
		if err != nil || i > 0 && numbers[i-1] == unstated {
			return profile.Version{}, false
		}
		numbers[i] = int(number)
	}
	return profile.Version{Major: numbers[0], Minor: numbers[1], Patch: numbers[2]}, true
}

// String returns the release's number, such as "1.7.27".
func (r Release) String() string { return r.version.String() }

// Number returns the parts of the release's number.
func (r Release) Number() (major, minor, patch int) {
	return r.version.Major, r.version.Minor, r.version.Patch
}

// StandsInFor returns the newer, unknown release that was asked for, or "" if this is the one.
func (r Release) StandsInFor() string { return r.asked }

// Compare orders releases from old to new, as slices.SortFunc expects.
func (r Release) Compare(other Release) int { return r.version.Compare(other.version) }
