package rules

import (
	"slices"
	"strings"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/suggest"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/release"
	"ctrdlint/merge/source"
)

// unknownKind is the best explanation of a key that the release does not know. Each has its rule.
type unknownKind int

const (
	// unexplained also covers misspelt and unquoted names.
	unexplained unknownKind = iota
	removed
	misplaced
	// fromLater is a key, or a name for one, that only later releases have.
	fromLater
)

// unknown is a write to a key that the release does not know.
type unknown struct {
	loss

	kind        unknownKind
	guess       suggest.Guess
	deprecation *profile.Deprecation
	// retired is the start of the key that the deprecation names.
	retired merge.Key
	// since is the newest patch of the first series that has the key.
	since release.Release
}

type unknowns [][]unknown

// unknownsOf returns the unknown keys, grouped by the table or line that is their one cause.
func unknownsOf(pass *lint.Pass) unknowns {
	return lint.Shared(pass, func(pass *lint.Pass) unknowns {
		isUnknown := func(write *merge.Write) bool {
			return write.Fate == merge.UnknownKey ||
				write.Fate == merge.UnknownPlugin && write.Code != merge.ReasonFullNameInVersion1
		}
		var all []unknown
		for _, lost := range lossesWhere(pass, isUnknown) {
			all = append(all, classify(pass, lost))
		}
		return groupBy(all, causeOfUnknown)
	})
}

type unknownCause struct {
	kind  unknownKind
	place source.Span
	home  string
}

func causeOfUnknown(key unknown) unknownCause {
	if key.kind == misplaced {
		return unknownCause{misplaced, key.Header, key.Span.File.Name + key.meant[:len(key.meant)-1].String()}
	}
	if key.kind == removed {
		return unknownCause{removed, source.Span{File: key.Span.File}, key.retired.String()}
	}
	return unknownCause{key.kind, source.Span{File: key.Span.File}, key.Scope.String()}
}

// unknownsOfKind returns the groups that one rule reports.
func unknownsOfKind(pass *lint.Pass, kind unknownKind, match func(unknown) bool) unknowns {
	return slices.DeleteFunc(slices.Clone(unknownsOf(pass)), func(group []unknown) bool {
		return group[0].kind != kind || match != nil && !match(group[0])
	})
}

func lossesIn(group []unknown) []loss {
	losses := make([]loss, len(group))
	for i, key := range group {
		losses[i] = key.loss
	}
	return losses
}

func classify(pass *lint.Pass, lost loss) unknown {
	key, newest := unknown{loss: lost}, keys.Newest(lost.Moved)
	deprecation, length := profile.DeprecationOf(newest)
	if deprecation != nil && has(pass, deprecation.Removed) {
		key.kind, key.deprecation, key.retired = removed, deprecation, newest[:length]
		key.harmful = !isLeftover(pass, lost, deprecation)
		return key
	}
	later, field := laterField(pass, lost.Write)
	if field != nil {
		key.kind, key.since = fromLater, later
		if settingsOf(pass).Profile.Root.At(key.meant) == nil {
			asksNothing := tomldoc.IsZero(lost.Data) || profile.Same(lost.Data, field.Default)
			key.harmful = !asksNothing && !holdsUnderOldName(pass, lost.Write)
		}
		return key
	}
	key.guess = suggest.Key(settingsOf(pass), lost.Write)
	// A custom build's snapshotter has keys of its own, whose names others may share.
	isCustom := lost.Fate == merge.UnknownPlugin && strings.HasPrefix(lost.Key[1], keys.SnapshotterPrefix)
	if isCustom && key.guess.Kind == suggest.Misplaced {
		key.guess = suggest.Guess{}
	}
	if key.guess.Kind != suggest.None {
		key.loss = lossOfGuess(pass, lost.Write, key.guess)
	}
	if key.guess.Kind == suggest.None || key.got == nil {
		key.got, key.harmful = nil, !tomldoc.IsZero(lost.Data)
	}
	if key.meant[0] == "version" && lost.Data == int64(fileOf(pass, lost.Span.File).Version) {
		key.harmful = false
	}
	if key.guess.Kind == suggest.Misplaced {
		key.kind = misplaced
	}
	return key
}

// lossOfGuess holds a write against the key that was probably meant. If several are as likely, and one of them
// has the value already, nothing is lost.
func lossOfGuess(pass *lint.Pass, write *merge.Write, guess suggest.Guess) loss {
	wanted := write.Data
	switched, isSwitch := wanted.(bool)
	if isSwitch && guess.Kind == suggest.Opposite {
		wanted = !switched
	}
	lost := lossOf(pass, write, guess.Key, wanted)
	for _, key := range guess.Others {
		other := lossOf(pass, write, key, wanted)
		if lost.harmful && !other.harmful && other.got != nil {
			lost.got, lost.harmful = other.got, false
		}
	}
	return lost
}

// isLeftover reports whether a removed key asks for nothing that the node lacks, as is so for most
// of a saved `containerd config default`.
func isLeftover(pass *lint.Pass, lost loss, deprecation *profile.Deprecation) bool {
	// Switching off what is now always on is a real loss, unless the file only lists every default.
	const savedDefaults = 100
	if lost.Data == false && deprecation.Harmless == true && deprecation.ID != "" {
		return len(fileOf(pass, lost.Span.File).Writes) > savedDefaults
	}
	if tomldoc.IsZero(lost.Data) || profile.Same(lost.Data, deprecation.Harmless) {
		return true
	}
	if lost.got != nil && !lost.harmful || holdsUnderNewName(pass, lost.Write) {
		return true
	}
	return slices.ContainsFunc(release.Lines(), func(line release.Release) bool {
		// The first patch of a series has the defaults that later ones gave up along with the key.
		first, err := release.Parse(profile.VersionOf(line).Line() + ".0")
		if err != nil || first.Compare(pass.Result.Release) >= 0 {
			return false
		}
		field := profile.Of(first).Root.At(keys.In(profile.Of(first).ConfigVersion, lost.Moved))
		return field != nil && profile.Same(field.Default, lost.Data)
	})
}

// laterField returns the first later release that reads the key as it is written, and its field there.
func laterField(pass *lint.Pass, write *merge.Write) (release.Release, *profile.Field) {
	for _, line := range release.Lines() {
		if line.Compare(pass.Result.Release) <= 0 || write.Code == merge.ReasonRuncOption {
			continue
		}
		later := profile.Of(line)
		field := later.Root.At(write.Moved)
		if field == nil && write.Fate == merge.UnknownKey {
			field = later.Root.At(keys.In(later.ConfigVersion, write.Moved))
		}
		if field != nil {
			return line, field
		}
	}
	return release.Release{}, nil
}
