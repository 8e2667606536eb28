package discover

import (
	"cmp"
	"slices"

	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/parallel"
	"ctrdlint/internal/recognize"
	"ctrdlint/internal/settings"
	"ctrdlint/internal/show"
	"ctrdlint/merge"
	"ctrdlint/merge/release"
)

// chooseReleases gives each target that names no release the one on which every command judges it.
func (l *loader) chooseReleases() {
	parallel.For(len(l.Targets), func(i int) bool {
		switch t := l.Targets[i]; {
		case t.onAllLines:
			t.Releases = t.Series()
		case len(t.Releases) == 0:
			if parallel.Guard(t.chooseRelease) != nil { // The check meets the fault again, and reports it.
				t.Releases = []release.Release{release.Newest()}
			}
			t.Forget()
		}
		return l.Err() == nil
	})
}

// Series returns the newest patch of each line from 1.7 that accepts the version of the target's root file.
func (t *Target) Series() []release.Release {
	lines := defaultReleases(0)
	return defaultReleases(t.Main(lines[0]).configVersion())
}

func (v Variant) configVersion() int {
	// The simulation reports a file that cannot be read.
	_, data, _ := nodefs.New(v.FS).ReadFile(cmp.Or(v.Config, merge.DefaultConfig))
	return recognize.Scan(data).Version
}

func (t *Target) chooseRelease() {
	pins := slices.Concat(t.source().First(release.Newest()).Pins, t.pins)
	if slices.ContainsFunc(pins, t.follow) || t.follow(t.installedPin()) || t.follow(t.pinNearby()) {
		return
	}
	t.Releases = []release.Release{t.oldestSuitable()}
	t.Why = "the oldest line that its files suit, as no release is named; " + howToPin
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
