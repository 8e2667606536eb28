package diff

import (
	"slices"

	"ctrdlint/merge/release"
)

// PairReleases says which release of a target to compare with which. One that both sides name is
// compared with itself. The others are paired in order, and any left over with the other side's newest.
// Both lists are oldest first, and not empty.
func PairReleases(before, after []release.Release) [][2]release.Release {
	var pairs [][2]release.Release
	dropped := slices.DeleteFunc(slices.Clone(before), func(rel release.Release) bool {
		return slices.Contains(after, rel)
	})
	for _, rel := range after {
		switch {
		case slices.Contains(before, rel):
			pairs = append(pairs, [2]release.Release{rel, rel})
		case len(dropped) > 0:
			pairs, dropped = append(pairs, [2]release.Release{dropped[0], rel}), dropped[1:]
		default:
			pairs = append(pairs, [2]release.Release{before[len(before)-1], rel})
		}
	}
	for _, rel := range dropped {
		pairs = append(pairs, [2]release.Release{rel, after[len(after)-1]})
	}
	return pairs
}
