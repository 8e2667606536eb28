package discover

import (
	"cmp"
	"slices"

	"ctrdlint/internal/profile"
	"ctrdlint/internal/recognize"
	"ctrdlint/merge/release"
)

// allSeries names, in place of a release, every series that accepts the config's version.
const allSeries = "all"

// parseReleases returns the named releases, oldest first, and says which stand in for newer ones.
func (p *Set) parseReleases(names []string) ([]release.Release, error) {
	var releases []release.Release
	for _, name := range names {
		if name == allSeries {
			continue
		}
		rel, err := release.Parse(name)
		if err != nil {
			return nil, err
		}
		if asked := rel.StandsInFor(); asked != "" {
			p.notice("containerd " + asked + " is newer than this ctrdlint knows, so " + rel.String() + " is used instead")
		}
		releases = append(releases, rel)
	}
	slices.SortStableFunc(releases, release.Release.Compare)
	return slices.CompactFunc(releases, func(a, b release.Release) bool { return a.Compare(b) == 0 }), nil
}

// assumedVersion returns the version of a main config that suits some drop-ins, and that the releases accept.
func assumedVersion(fragments []recognize.Outline, releases []release.Release) int {
	var stated, named int
	for _, fragment := range fragments {
		stated, named = max(stated, fragment.Version), max(named, fragment.PluginVersion)
	}
	oldest := release.Newest()
	if len(releases) > 0 {
		oldest = releases[0]
	}
	return min(cmp.Or(stated, named, 2), profile.Of(oldest).ConfigVersion)
}
