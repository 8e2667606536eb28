package pin

import (
	"math"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/recognize"
	"ctrdlint/merge/release"
	"ctrdlint/merge/source"
)

// Surroundings are the versions that a repository names outside a node's own steps.
type Surroundings struct {
	Repo *plan.Repo
	// Home is the node's own path in the repository.
	Home string
	// Pins are the places of the versions that no other node owns.
	Pins []source.Span
}

// Nearest returns the version that lies nearest to a node, or the zero Pin. A far one counts only if all agree on
// the series. It stands even if the node's files do not suit it, unless the config beside them is the one for it.
func Nearest(node Node) plan.Pin {
	around := node.Around()
	best, least := plan.Pin{}, math.MaxInt
	for _, at := range around.Pins {
		candidate := plan.Pin{Release: at.Text(), Span: at}
		choice, ok := follow(candidate)
		up, down := distance(around.Home, around.Repo.PathOf(at.File))
		score, isNear := up*100+down, down <= 1 || up <= 2 && down <= 2
		if !ok || score >= least || !isNear && !agree(around.Pins, choice.Release) {
			continue
		}
		if configVersion(node.Main(choice.Release)) > profile.Of(choice.Release).ConfigVersion {
			if around.hasConfigFor(choice.Release) {
				continue
			}
			score += 50 // Another pin beside it may be the one for this config.
		}
		if score < least {
			best, least = candidate, score
		}
	}
	return best
}

// hasConfigFor reports whether another config in the node's folder suits a release. A build with
// one config for each major version picks by its pin, so the pin is not this one's.
func (s Surroundings) hasConfigFor(rel release.Release) bool {
	dir := path.Dir(s.Home)
	return slices.ContainsFunc(s.Repo.Below(dir), func(other string) bool {
		if other == s.Home || path.Dir(other) != dir || !recognize.IsTOMLName(other) || s.Repo.Read(other) == nil {
			return false
		}
		outline := recognize.Scan(s.Repo.Read(other).Data)
		return outline.IsContainerds(other) && outline.Version > 0 && outline.Version <= profile.Of(rel).ConfigVersion
	})
}

// distance counts the steps up from one path, and then down to another.
func distance(from, to string) (up, down int) {
	for step := range strings.SplitSeq(nodefs.Relative("/"+from, "/"+to), "/") {
		if step == ".." {
			up++
		} else if step != "." {
			down++
		}
	}
	return up, down
}

// agree reports whether all the pins of known releases lie in one release's series.
func agree(pins []source.Span, rel release.Release) bool {
	return !slices.ContainsFunc(pins, func(pin source.Span) bool {
		other, err := release.Parse(pin.Text())
		return err == nil && !InOneSeries(other, rel)
	})
}

// InOneSeries reports whether two releases differ at most in their patch number.
func InOneSeries(a, b release.Release) bool {
	return profile.VersionOf(a).Line() == profile.VersionOf(b).Line()
}
