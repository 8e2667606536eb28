package suggest

import (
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
		// A bare name that many tables have, such as `address`, says nothing below an unknown table.
		if search.best != nil && (start == g.at || len(search.others) == 0 && isDistinctive(search.tail)) {
			return Guess{Kind: Misplaced, Key: search.best, Sure: len(search.others) == 0, Others: search.others}
		}
	}
	return Guess{}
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
	best  merge.Key
	score int
	// others score as high as best.
	others []merge.Key
}

// visit searches at and below a table. It reuses the room at the end of key.
func (h *homeSearch) visit(table *profile.Field, key merge.Key) {
	if key.Last() == "options" {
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
	if known && !slices.Equal(moved, h.best) && h.fits(h.profile.Root.At(moved)) {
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
	// Nearer is better, then shallower; a runtime that the write does not name comes last.
	score := 1000 + 10*shared - len(home)
	handler := cri.HandlerOf(home)
	if handler != "" && handler != cri.HandlerOf(h.write.Moved) {
		score -= 500
	}
	isHome := func(other merge.Key) bool { return slices.Equal(other, home) }
	if score > h.score {
		h.best, h.score, h.others = home, score, nil
	} else if score == h.score && !slices.ContainsFunc(h.others, isHome) {
		h.others = append(h.others, home)
	}
}
