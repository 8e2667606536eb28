package suggest

import (
	"cmp"
	"slices"
	"strings"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge"
)

// misplaced looks for the tables in which the unknown part of the key, or a tail of it, would count.
func (g guesser) misplaced() Guess {
	first := g.at
	if g.write.Fate == merge.UnknownPlugin {
		first++
	}
	if first >= len(g.write.Moved) {
		return Guess{}
	}
	// No key is longer, so no longer tail has a home.
	const longestKey = 10
	for start := max(first, len(g.write.Moved)-longestKey); start < len(g.write.Moved); start++ {
		search := homeSearch{guesser: g, tail: g.write.Moved[start:]}
		search.visit(g.profile.Root, make(merge.Key, 0, 16))
		for _, plugin := range []string{keys.CRI, keys.Runtime, keys.Images} {
			search.offerMoved(merge.Key{"plugins", plugin}.Child(search.tail...))
		}
		search.choose()
		// A bare name that many tables have, such as `address`, says nothing below an unknown table.
		if search.best != nil && (start == g.at || len(search.others) == 0 && isDistinctive(search.tail)) {
			return search.guess()
		}
	}
	return Guess{}
}

// guess weighs the home that was found. An equal name alone is no evidence. The guess is sure only if the home lies
// in the table's own plugin, or is the top level, whose keys a header captures, or if the name says what it is for
// and belongs to CRI, at which most stray lines are aimed.
func (h *homeSearch) guess() Guess {
	found := Guess{Kind: Misplaced, Key: h.best, Others: h.others}
	name, table := h.tail[0], h.profile.Root.At(h.write.Moved[:h.at])
	isAtTop := len(h.write.Moved) == len(h.tail)
	switch {
	case len(h.best) == len(h.tail) && longerName(name, names(table)) != "":
		return Guess{} // Under a table with a root_path, `root` more likely means that.
	case len(h.best) == len(h.tail):
		found.Sure = name != "root" || cri.HandlerOf(h.write.Moved) == "" // A runtime has a root of its own.
	case pluginOf(h.best) == pluginOf(h.write.Moved):
		found.Sure = true
	case isDistinctive(h.tail):
		found.Sure = isAtTop || len(h.tail) > 1 || pluginOf(h.best) == keys.CRI
	case !isAtTop && !strings.Contains(name, "_"):
		return Guess{}
	}
	found.Sure = found.Sure && len(found.Others) == 0
	return found
}

// pluginOf names the plugin or the top-level table of a key. The plugins that CRI is split into count as one.
func pluginOf(key merge.Key) string {
	switch {
	case len(key) == 1:
		return ""
	case key[0] != "plugins":
		return key[0]
	case key[1] == keys.Runtime || key[1] == keys.Images:
		return keys.CRI
	default:
		return key[1]
	}
}

// longerName returns the only candidate that has a name as one of its words, or "".
func longerName(name string, candidates []string) string {
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(candidate string) bool {
		return candidate == name || !strings.Contains("_"+candidate+"_", "_"+name+"_")
	})
	if len(candidates) != 1 {
		return ""
	}
	return candidates[0]
}

func isDistinctive(tail merge.Key) bool {
	name := tail[0]
	return len(tail) > 1 || name == "SystemdCgroup" || name == "snapshotter" ||
		strings.Contains(name, "_") && !strings.HasSuffix(name, "path")
}

// homeSearch finds the home of a key's tail that shares most with the table in which it was written.
type homeSearch struct {
	guesser

	tail  merge.Key
	homes []scoredHome
	// best is the likeliest of the homes, and others are as likely.
	best   merge.Key
	others []merge.Key
}

type scoredHome struct {
	key   merge.Key
	score int
}

// visit searches at and below a table. It reuses the room at the end of key.
func (h *homeSearch) visit(table *profile.Field, key merge.Key) {
	if key.Last() == "options" && !h.isWindows {
		table = h.profile.RuncOptions
	}
	member := table.Member(h.tail[0])
	if table.Kind == profile.Struct && member != nil && !member.Inert && h.fits(member.At(h.tail[1:])) {
		h.offer(key.Child(h.tail...))
	}
	for _, member := range table.Members {
		if table.Kind == profile.Struct && !member.IsLeaf() && keys.HandlerOfOldTable(member.Name) == "" {
			h.visit(member, append(key, member.Name))
		}
	}
	// An entry of a map is a home only if the write names it; runc is the one runtime that is always there.
	if table.Kind == profile.Map && !table.Elem.IsLeaf() {
		at := slices.Index(h.write.Moved, key.Last())
		if at >= 0 && at+2 < len(h.write.Moved) {
			h.visit(table.Elem, key.Child(h.write.Moved[at+1]))
		} else if key.Last() == "runtimes" {
			h.visit(table.Elem, key.Child("runc"))
		}
	}
}

// offerMoved tries the tail as a key of another config version.
func (h *homeSearch) offerMoved(key merge.Key) {
	moved, known := h.native(key)
	if known && h.fits(h.profile.Root.At(moved)) {
		h.offer(moved)
	}
}

// fits reports whether the write could set a field. A value that the files do not give may have any type.
func (h *homeSearch) fits(field *profile.Field) bool {
	return field != nil && (Fits(field, h.write.Data) || field.IsLeaf() && tomldoc.IsUntyped(h.write.ValueSpan))
}

// Fits reports whether a value has the TOML type of a field.
func Fits(field *profile.Field, data any) bool {
	written := tomldoc.TypeName(data)
	return field.Kind == profile.Free || !field.IsLeaf() && written == "a table" ||
		tomldoc.TypeName(field.Default) == written
}

func (h *homeSearch) offer(home merge.Key) {
	if slices.Equal(home, h.write.Moved) {
		return
	}
	shared := 0
	for shared < len(home) && shared < len(h.write.Moved) && home[shared] == h.write.Moved[shared] {
		shared++
	}
	// Nearer is better, and a runtime that the write does not name comes last.
	score := 1000 + 10*shared
	handler := cri.HandlerOf(home)
	if handler != "" && handler != cri.HandlerOf(h.write.Moved) {
		score -= 500
	}
	if pluginOf(home) == pluginOf(h.write.Moved) {
		score += 100
	}
	h.homes = append(h.homes, scoredHome{home, score})
}

// choose takes the best of the homes, and of equal ones the shallowest. Depth says nothing between two plugins,
// so the others are those that are as deep, or that lie in another plugin.
func (h *homeSearch) choose() {
	if len(h.homes) == 0 {
		return
	}
	slices.SortStableFunc(h.homes, func(a, b scoredHome) int { return cmp.Or(b.score-a.score, len(a.key)-len(b.key)) })
	best := h.homes[0]
	h.best = best.key
	for _, home := range h.homes {
		isRival := len(home.key) == len(h.best) || len(h.best) > len(h.tail) && pluginOf(home.key) != pluginOf(h.best)
		isListed := func(other merge.Key) bool { return slices.Equal(other, home.key) }
		if home.score == best.score && isRival && !isListed(h.best) && !slices.ContainsFunc(h.others, isListed) {
			h.others = append(h.others, home.key)
		}
	}
}
