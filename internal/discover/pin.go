package discover

import (
	"math"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/assemble/edits"
	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/recognize"
	"ctrdlint/merge/release"
	"ctrdlint/merge/source"
)

// follow takes the release that a pin names, and reports whether there is one.
func (t *Target) follow(pin plan.Pin) bool {
	rel, err := release.Parse(pin.Release)
	if err != nil {
		return false
	}
	t.Releases, t.Pinned, t.Pin = []release.Release{rel}, true, pin.Span
	t.Why = "as " + pin.Span.String() + " says"
	if pin.Why != "" {
		t.Why = "since " + pin.Why
	}
	if asked := rel.StandsInFor(); asked != "" {
		t.Why += ", standing in for " + asked
	}
	return true
}

// pinNearby returns the release that the repository names nearest to the target. One that lies far
// away may be another node's, so it counts only if the target's config version and edits suit it.
func (t *Target) pinNearby() plan.Pin {
	if t.home == "" {
		return plan.Pin{}
	}
	dir := t.repo.top
	// A fixture has nothing to do with the repository around it.
	if t.asked != "" && recognize.Ignored(t.repo.inside(t.asked)+"/") != "" {
		dir = t.asked
	}
	type pinsIn string
	pins := plan.Memo(t.repo.Repo, pinsIn(dir), func() (pins []source.Span) {
		for _, file := range t.repo.mentions(dir, nil).files {
			pins = append(pins, recognize.Pins(file)...)
		}
		return pins
	})
	home, best, least := t.repo.inside(t.home), plan.Pin{}, math.MaxInt
	for _, pin := range pins {
		rel, err := release.Parse(pin.Text())
		if err != nil {
			continue
		}
		up, down := distance(home, t.repo.PathOf(pin.File))
		score := up*100 + down
		if score >= least {
			continue
		}
		isNear := down <= 1 || up <= 2 && down <= 2
		main := t.Main(rel)
		if !isNear && edits.Misses(main.Built) > 0 {
			continue
		}
		if main.configVersion() > profile.Of(rel).ConfigVersion {
			if !isNear || t.hasOlderTwin(rel) {
				continue
			}
			score += 50 // Another pin beside it may be the one for this config.
		}
		if (isNear || sameLine(pins, rel)) && score < least {
			best, least = plan.Pin{Release: pin.Text(), Span: pin}, score
		}
	}
	return best
}

// hasOlderTwin reports whether another config in the target's folder suits a release. A build with
// one config for each major version picks by its pin, so the pin is not this one's.
func (t *Target) hasOlderTwin(rel release.Release) bool {
	own := t.repo.inside(t.home)
	return slices.ContainsFunc(t.repo.Below(path.Dir(own)), func(other string) bool {
		if other == own || path.Dir(other) != path.Dir(own) || !mayBeConfig(path.Base(other)) || t.repo.Read(other) == nil {
			return false
		}
		outline := recognize.Scan(t.repo.Read(other).Data)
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

// sameLine reports whether all the pins of known releases lie on one release's line.
func sameLine(pins []source.Span, rel release.Release) bool {
	major, minor, _ := rel.Number()
	return !slices.ContainsFunc(pins, func(pin source.Span) bool {
		other, err := release.Parse(pin.Text())
		otherMajor, otherMinor, _ := other.Number()
		return err == nil && (otherMajor != major || otherMinor != minor)
	})
}
