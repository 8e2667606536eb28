package target

import (
	"cmp"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/assemble/build"
	"ctrdlint/internal/assemble/edits"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/parallel"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/settings"
	"ctrdlint/internal/show"
	"ctrdlint/internal/sniff"
	"ctrdlint/merge"
	"ctrdlint/merge/release"
	"ctrdlint/merge/source"
)

// chooseReleases gives each target that names no release the one on which every command judges it.
func (l *loader) chooseReleases() {
	parallel.For(len(l.Targets), func(i int) bool {
		switch t := l.Targets[i]; {
		case t.onAllLines:
			t.Releases = t.Lines()
		case len(t.Releases) == 0:
			t.chooseRelease()
			t.Forget()
		}
		return true
	})
}

// Lines returns the newest patch of each line from 1.7 that accepts the version of the target's root file.
func (t *Target) Lines() []release.Release {
	lines := defaultReleases(0)
	return defaultReleases(t.Main(lines[0]).configVersion())
}

func (v Variant) configVersion() int {
	// The simulation reports a file that cannot be read.
	_, data, _ := nodefs.New(v.FS).ReadFile(cmp.Or(v.Config, merge.DefaultConfig))
	return sniff.Scan(data).Version
}

func (t *Target) chooseRelease() {
	pins := t.pins
	if main := t.Main(release.Newest()); main.Built != nil {
		pins = slices.Concat(main.Built.Pins, pins)
	}
	if slices.ContainsFunc(pins, t.follow) || t.follow(t.installedPin()) || t.follow(t.pinNearby()) {
		return
	}
	t.Releases = []release.Release{t.oldestSuitable()}
	t.Why = "the oldest line that its files suit, as no release is named; " + howToPin
}

// follow takes the release that a pin names, and reports whether there is one.
func (t *Target) follow(pin build.Pin) bool {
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
// away may be another node's, so it counts only if the target's config version suits it.
func (t *Target) pinNearby() build.Pin {
	if t.home == "" {
		return build.Pin{}
	}
	dir := t.repo.top
	if t.asked != "" && asideReason(t.repo.inside(t.asked)+"/") != "" { // A fixture has nothing to do with the repository around it.
		dir = t.asked
	}
	type pinsIn string
	pins := build.Memo(t.repo.Repo, pinsIn(dir), func() (pins []source.Span) {
		for _, file := range t.repo.mentions(dir, nil) {
			pins = append(pins, sniff.Pins(file)...)
		}
		return pins
	})
	home, best, least := t.repo.inside(t.home), build.Pin{}, math.MaxInt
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
		if t.Main(rel).configVersion() > profile.Of(rel).ConfigVersion {
			if !isNear || t.hasOlderTwin(rel) {
				continue
			}
			score += 50 // Another pin beside it may be the one for this config.
		}
		if (isNear || sameLine(pins, rel)) && score < least {
			best, least = build.Pin{Release: pin.Text(), Span: pin}, score
		}
	}
	return best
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

// oldestSuitable returns the oldest line among those that the target's files suit best.
func (t *Target) oldestSuitable() release.Release {
	lines := t.Lines()
	best, least := lines[0], math.MaxInt
	inBranches := t.namesInBranches(best)
	for i, rel := range lines {
		count, loads := t.misfits(rel, inBranches)
		if !loads && i == 0 { // The files are broken, and the check will say how.
			break
		}
		if loads && count < least {
			best, least = rel, count
		}
		if least == 0 {
			break
		}
	}
	return best
}

// The weights of the signs that a node was written for another line. An unknown key weighs least, as it may be a typo.
const newerVersionWeight, newerPluginWeight, misfitWeight = 10_000, 100, 1

// misfits sums the signs that the target was written for another line: a newer config version, names
// that the line lacks, and edits that match nothing. It reports false if the files do not load.
func (t *Target) misfits(rel release.Release, inBranches map[string]merge.Key) (int, bool) {
	main, known := t.Main(rel), profile.Of(rel)
	result, err := merge.Simulate(main.Node, rel)
	if err != nil || result.Partial && result.Version <= known.ConfigVersion {
		return 0, false
	}
	sum := 0
	if slices.ContainsFunc(result.Files, func(file *merge.File) bool { return file.Version > known.ConfigVersion }) {
		sum += newerVersionWeight
	}
	if main.Built != nil {
		sum += misfitWeight * edits.Misses(main.Built.Node)
	}
	names := ignoredNames(result)
	maps.Copy(names, inBranches)
	for _, key := range names {
		sum += weightOfName(key, known)
	}
	return sum, true
}

// namesInBranches returns the names that a release ignores in the variants beside the main one.
func (t *Target) namesInBranches(rel release.Release) map[string]merge.Key {
	names := map[string]merge.Key{}
	for _, variant := range t.variantsUpTo(rel, build.FewVariants)[1:] {
		if result, err := merge.Simulate(variant.Node, rel); err == nil {
			maps.Copy(names, ignoredNames(result))
		}
	}
	if len(names) > 0 { // Those of the main variant may change with the release, and are counted there.
		if result, err := merge.Simulate(t.Main(rel).Node, rel); err == nil {
			for name := range ignoredNames(result) {
				delete(names, name)
			}
		}
	}
	return names
}

func ignoredNames(result *merge.Result) map[string]merge.Key {
	names := map[string]merge.Key{}
	for _, write := range result.Writes {
		if write.Fate == merge.UnknownKey || write.Fate == merge.UnknownPlugin {
			names[write.Key.String()] = write.Key
		}
	}
	return names
}

func weightOfName(key merge.Key, known *profile.Profile) int {
	switch {
	case len(key) > 1 && key[0] == "plugins" && keys.VersionOfPlugin(key[1]) > known.ConfigVersion:
		return newerPluginWeight
	case known.Root.At(keys.In(known.ConfigVersion, key)) == nil:
		return misfitWeight
	default:
		return 0
	}
}

// howToPin ends a sentence about a release that was guessed.
const howToPin = "pin it with --containerd, or `containerd` in " + settings.FileName

// ReleaseNotices say which release was chosen for the targets that name none, and why.
func (p *Set) ReleaseNotices() []string {
	var reasons []string
	names := map[string][]string{}
	for _, t := range p.Targets {
		if t.Why == "" {
			continue
		}
		reason := "containerd " + t.Releases[0].String() + ", " + t.Why
		if names[reason] == nil {
			reasons = append(reasons, reason)
		}
		names[reason] = append(names[reason], t.Name)
	}
	notices := make([]string, len(reasons))
	for i, reason := range reasons {
		notices[i] = show.ListUpTo(names[reason], 3) + ": checked on " + reason
	}
	return notices
}

// hasOlderTwin reports whether another config in the target's folder suits a release. A build with
// one config for each major version picks by its pin, so the pin is not this one's.
func (t *Target) hasOlderTwin(rel release.Release) bool {
	own := t.repo.inside(t.home)
	return slices.ContainsFunc(t.repo.Below(path.Dir(own)), func(other string) bool {
		if other == own || path.Dir(other) != path.Dir(own) || !mayBeConfig(path.Base(other)) || t.repo.Read(other) == nil {
			return false
		}
		outline := sniff.Scan(t.repo.Read(other).Data)
		return outline.IsContainerds(other) && outline.Version > 0 && outline.Version <= profile.Of(rel).ConfigVersion
	})
}
