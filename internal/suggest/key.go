package suggest

import (
	"fmt"
	"slices"
	"strings"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge"
)

// Kind says how an unknown key differs from the one that was meant.
type Kind int

// The kinds of guess.
const (
	None Kind = iota
	// Misspelt: one name is wrong.
	Misspelt
	// Misplaced: the name is right, and the table is not.
	Misplaced
	// Unquoted: a name with dots lacks its quotes, and so became several tables.
	Unquoted
	// Opposite: the release has the switch only in its opposite sense, as disable_apparmor is to enable_apparmor.
	Opposite
)

// Guess is what the author of an unknown key probably meant.
type Guess struct {
	Kind Kind
	// Key is the whole path that would count, under the release's own names.
	// keys.In gives its spelling for a file of an older version.
	Key merge.Key
	// Name is the corrected name, unless the kind is Misplaced.
	Name string
	// Sure is set when there is no other likely reading.
	Sure bool
	// Others are the keys that are as likely as Key, for Misplaced.
	Others []merge.Key
}

// Key guesses the meaning of a write whose fate is UnknownKey or UnknownPlugin.
func Key(settings *cri.Settings, write *merge.Write) Guess {
	g := guesser{settings.Profile, write, len(write.Scope) - 1, settings.IsWindows()}
	if g.at < 0 {
		return Guess{}
	}
	unquoted := g.unquoted()
	if unquoted.Kind != None {
		return unquoted
	}
	misspelt := g.misspelt()
	if misspelt.Sure {
		return misspelt
	}
	misplaced := g.misplaced()
	if misplaced.Kind != None {
		return misplaced
	}
	return misspelt
}

type guesser struct {
	profile *profile.Profile
	write   *merge.Write
	// at is the index of the first unknown name in write.Moved.
	at int
	// isWindows says that no runtime has the options of runc.
	isWindows bool
}

// replaced returns the write's key with the names from start to end replaced by one.
func (g guesser) replaced(start, end int, name string) merge.Key {
	return slices.Concat(g.write.Moved[:start], merge.Key{name}, g.write.Moved[end:])
}

// native respells a key that may bear older names, and reports whether the release has it.
func (g guesser) native(key merge.Key) (merge.Key, bool) {
	key = keys.In(g.profile.ConfigVersion, key)
	return key, g.profile.Root.At(key) != nil
}

func (g guesser) unquoted() Guess {
	moved := g.write.Moved
	start := g.at
	if g.write.Fate == merge.UnknownKey {
		start--
		parent := g.profile.Root.At(moved[:max(start, 0)])
		if start < 1 || parent == nil || parent.Kind != profile.Map {
			return Guess{}
		}
	}
	for end := start + 2; end < len(moved); end++ {
		name := strings.Join(moved[start:end], ".")
		key, known := g.native(g.replaced(start, end, name))
		if known && (start == 1 || cri.HandlerOf(moved) == "") {
			return Guess{Kind: Unquoted, Key: key, Name: name, Sure: true}
		}
	}
	return Guess{}
}

func (g guesser) misspelt() Guess {
	if g.write.Fate == merge.UnknownPlugin {
		return g.misspeltPlugin()
	}
	name, candidates := g.write.Moved[g.at], g.siblings()
	var guess Guess
	if g.isSwitch() {
		guess = Guess{Kind: Opposite, Name: oppositeOf(name, candidates)}
	}
	if guess.Name == "" {
		guess.Kind = Misspelt
		guess.Name, guess.Sure = Closest(name, candidates)
	}
	if guess.Name == "" && g.write.Code != merge.ReasonRuncOption {
		guess.Name = longerName(name, candidates)
	}
	if guess.Name == "" || guess.Name == name && g.write.Code != merge.ReasonRuncOption {
		return Guess{}
	}
	guess.Key = g.replaced(g.at, g.at+1, guess.Name)
	if g.write.Code == merge.ReasonRuncOption {
		return guess
	}
	if g.isUnderOldCRI() {
		guess.Key[1] = keys.CRI
	}
	key, known := g.native(guess.Key)
	guess.Key, guess.Sure = key, guess.Sure && known
	return guess
}

// isSwitch reports whether the unknown name is that of a key which is, or may be, true or false.
func (g guesser) isSwitch() bool {
	isBoolean := slices.Contains([]string{"true", "false"}, fmt.Sprint(g.write.Data))
	return g.at == len(g.write.Moved)-1 && (isBoolean || tomldoc.IsUntyped(g.write.ValueSpan))
}

func (g guesser) isUnderOldCRI() bool {
	return g.at > 1 && keys.FullName(g.write.Key[1]) == keys.CRI && g.write.Moved[1] == keys.Runtime
}

// siblings are the names that would count in the unknown name's place.
func (g guesser) siblings() []string {
	if g.write.Code == merge.ReasonRuncOption {
		return names(g.profile.RuncOptions)
	}
	candidates := names(g.profile.Root.At(g.write.Moved[:g.at]))
	if g.isUnderOldCRI() {
		switch {
		case g.at == 2:
			candidates = slices.Concat(candidates, keys.ImageKeys, keys.StreamKeys, []string{"sandbox_image"})
		case g.at == 3 && g.write.Moved[2] == "containerd":
			candidates = slices.Concat(candidates, keys.SnapshotKeys)
		}
	}
	return candidates
}

func (g guesser) misspeltPlugin() Guess {
	written := g.write.Key[1]
	var full, trimmed []string
	for _, plugin := range g.profile.Plugins.Members {
		key, known := g.native(g.replaced(1, 2, plugin.Name))
		if !known {
			continue
		}
		if keys.ShortName(plugin.Name) == keys.ShortName(written) && plugin.Name != written {
			return Guess{Kind: Misspelt, Key: key, Name: plugin.Name, Sure: true}
		}
		full = append(full, plugin.Name)
		trimmed = append(trimmed, strings.TrimPrefix(plugin.Name, profile.PluginPrefix))
	}
	best, sure := Closest(strings.TrimPrefix(written, profile.PluginPrefix), trimmed)
	if best == "" || profile.PluginPrefix+best == written {
		return Guess{}
	}
	name := full[slices.Index(trimmed, best)]
	key, _ := g.native(g.replaced(1, 2, name))
	return Guess{Kind: Misspelt, Key: key, Name: name, Sure: sure}
}

func names(table *profile.Field) []string {
	var all []string
	if table != nil {
		for _, member := range table.Members {
			all = append(all, member.Name)
		}
	}
	return all
}
