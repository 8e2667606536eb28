package target

import (
	"cmp"
	"maps"
	"math"
	"slices"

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
const newerVersionWeight, newerPluginWeight, newerKeyWeight, misfitWeight = 10_000, 100, 10, 1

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
	variants := t.variantsUpTo(rel, build.FewVariants)
	if len(variants) == 1 {
		return names
	}
	ignored := parallel.Map(variants, func(variant Variant) map[string]merge.Key {
		result, err := merge.Simulate(variant.Node, rel)
		if err != nil {
			return nil
		}
		return ignoredNames(result)
	})
	for _, each := range ignored[1:] {
		maps.Copy(names, each)
	}
	for name := range ignored[0] { // These may change with the release, and are counted there.
		delete(names, name)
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
	knows := func(line *profile.Profile) bool { return line.Root.At(keys.In(line.ConfigVersion, key)) != nil }
	switch {
	case len(key) > 1 && key[0] == "plugins" && keys.VersionOfPlugin(key[1]) > known.ConfigVersion:
		return newerPluginWeight
	case knows(known):
		return 0
	case knows(profile.Of(release.Newest())):
		return newerKeyWeight
	default:
		return misfitWeight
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
