package suggest

import (
	"slices"
	"strings"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/reason"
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
)

// Guess is what the author of an unknown key probably meant.
type Guess struct {
	Kind Kind
	// Key is the whole path that would count, under the release's own names.
	// keys.In gives its spelling for a file of an older version.
	Key merge.Key
	// Name is the corrected name, for Misspelt and Unquoted.
	Name string
	// Sure is set when there is no other likely reading.
	Sure bool
}

// Key guesses the meaning of a write whose fate is UnknownKey or UnknownPlugin.
func Key(settings *cri.Settings, write *merge.Write) Guess {
	g := guesser{settings.Profile, write, len(write.Scope) - 1}
	if g.at < 0 {
		return Guess{}
	}
	if guess := g.unquoted(); guess.Kind != None {
		return guess
	}
	misspelt := g.misspelt()
	if !misspelt.Sure {
		if guess := g.misplaced(); guess.Kind != None {
			return guess
		}
	}
	return misspelt
}

type guesser struct {
	profile *profile.Profile
	write   *merge.Write
	// at is the index of the first unknown name in write.Moved.
	at int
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
		if start--; start < 1 || g.profile.Root.At(moved[:start]) == nil || g.profile.Root.At(moved[:start]).Kind != profile.Map {
			return Guess{}
		}
	}
	for end := start + 2; end < len(moved); end++ {
		name := strings.Join(moved[start:end], ".")
		if key, known := g.native(g.replaced(start, end, name)); known && (start == 1 || cri.HandlerOf(moved) == "") {
			return Guess{Unquoted, key, name, true}
		}
	}
	return Guess{}
}

func (g guesser) misspelt() Guess {
	name := g.write.Moved[g.at]
	var candidates []string
	switch {
	case g.write.Reason == reason.RuncOption:
		best, sure := Closest(name, names(g.profile.RuncOptions))
		if best == "" {
			return Guess{}
		}
		return Guess{Misspelt, g.replaced(g.at, g.at+1, best), best, sure}
	case g.write.Fate == merge.UnknownPlugin:
		return g.misspeltPlugin()
	default:
		candidates = g.siblings()
	}
	best, sure := Closest(name, candidates)
	if best == "" || best == name {
		return Guess{}
	}
	key := g.replaced(g.at, g.at+1, best)
	if g.isUnderOldCRI() {
		key[1] = keys.CRI
	}
	key, known := g.native(key)
	return Guess{Misspelt, key, best, sure && known}
}

func (g guesser) isUnderOldCRI() bool {
	return g.at > 1 && keys.FullName(g.write.Key[1]) == keys.CRI && g.write.Moved[1] == keys.Runtime
}

// siblings are the names that would count in the unknown name's place.
func (g guesser) siblings() []string {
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
		if _, known := g.native(g.replaced(1, 2, plugin.Name)); !known {
			continue
		}
		if keys.ShortName(plugin.Name) == keys.ShortName(written) && plugin.Name != written {
			key, _ := g.native(g.replaced(1, 2, plugin.Name))
			return Guess{Misspelt, key, plugin.Name, true}
		}
		full, trimmed = append(full, plugin.Name), append(trimmed, strings.TrimPrefix(plugin.Name, profile.PluginPrefix))
	}
	best, sure := Closest(strings.TrimPrefix(written, profile.PluginPrefix), trimmed)
	if best == "" || profile.PluginPrefix+best == written {
		return Guess{}
	}
	name := full[slices.Index(trimmed, best)]
	key, _ := g.native(g.replaced(1, 2, name))
	return Guess{Misspelt, key, name, sure}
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

// misplaced looks for the tables in which the unknown part of the key, or a tail of it, would count.
func (g guesser) misplaced() Guess {
	first := g.at
	if g.write.Fate == merge.UnknownPlugin {
		first++
	}
	if first >= len(g.write.Moved) {
		return Guess{}
	}
	// No setting has a longer key, so no longer tail has a home.
	const longestKey = 10
	for start := max(first, len(g.write.Moved)-longestKey); start < len(g.write.Moved); start++ {
		search := homeSearch{guesser: g, tail: g.write.Moved[start:]}
		search.visit(g.profile.Root, make(merge.Key, 0, 16))
		for _, plugin := range []string{keys.CRI, keys.Runtime, keys.Images} {
			search.offerMoved(merge.Key{"plugins", plugin}.Child(search.tail...))
		}
		// A bare name that many tables have, such as `address`, says nothing below an unknown table.
		if search.best != nil && (start == g.at || !search.tied && isDistinctive(search.tail)) {
			return Guess{Kind: Misplaced, Key: search.best, Sure: !search.tied}
		}
	}
	return Guess{}
}

func isDistinctive(tail merge.Key) bool {
	return len(tail) > 1 || strings.Contains(tail[0], "_") && !strings.HasSuffix(tail[0], "path") || tail[0] == "SystemdCgroup" || tail[0] == "snapshotter"
}

// homeSearch finds the home of a key's tail that shares most with the table in which it was written.
type homeSearch struct {
	guesser

	tail  merge.Key
	best  merge.Key
	score int
	tied  bool
}

// visit searches at and below a table. It reuses the room at the end of key.
func (h *homeSearch) visit(table *profile.Field, key merge.Key) {
	if key.Last() == "options" {
		table = h.profile.RuncOptions
	}
	if member := table.Member(h.tail[0]); table.Kind == profile.Struct && member != nil && !member.Inert && h.fits(member.At(h.tail[1:])) {
		h.offer(key.Child(h.tail...))
	}
	for _, member := range table.Members {
		if table.Kind == profile.Struct && !member.IsLeaf() && !isOldRuntimeTable(member.Name) {
			h.visit(member, append(key, member.Name))
		}
	}
	// An entry of a map is a home only if the write names it; runc is the one runtime that is always there.
	if table.Kind == profile.Map && !table.Elem.IsLeaf() {
		if at := slices.Index(h.write.Moved, key.Last()); at >= 0 && at+2 < len(h.write.Moved) {
			h.visit(table.Elem, key.Child(h.write.Moved[at+1]))
		} else if key.Last() == "runtimes" {
			h.visit(table.Elem, key.Child("runc"))
		}
	}
}

func isOldRuntimeTable(name string) bool {
	return name == "default_runtime" || name == "untrusted_workload_runtime"
}

// offerMoved tries the tail as a key of another config version.
func (h *homeSearch) offerMoved(key merge.Key) {
	if moved, known := h.native(key); known && !slices.Equal(moved, h.best) && h.fits(h.profile.Root.At(moved)) {
		h.offer(moved)
	}
}

func (h *homeSearch) fits(field *profile.Field) bool {
	return field != nil && (field.Kind == profile.Free || !field.IsLeaf() && tomldoc.TypeName(h.write.Data) == "a table" ||
		tomldoc.TypeName(field.Default) == tomldoc.TypeName(h.write.Data))
}

func (h *homeSearch) offer(home merge.Key) {
	if slices.Equal(home, h.write.Moved) {
		return
	}
	shared := 0
	for shared < len(home) && shared < len(h.write.Moved) && home[shared] == h.write.Moved[shared] {
		shared++
	}
	// Nearer is better, then shallower; a runtime that the write does not name comes last.
	score := 1000 + 10*shared - len(home)
	if handler := cri.HandlerOf(home); handler != "" && handler != cri.HandlerOf(h.write.Moved) {
		score -= 500
	}
	if score > h.score {
		h.best, h.score, h.tied = home, score, false
	} else if score == h.score {
		h.tied = true
	}
}
