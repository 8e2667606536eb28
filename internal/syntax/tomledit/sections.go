package tomledit

import (
	"container/list"
	"maps"
	"slices"
	"strconv"
)

// addSection puts a new section above the tables that it holds, or else below its nearest relative.
func (l *layout) addSection(s *entry) *entry {
	l.style.adopt(s, l.style.headerIndent(s.key))
	for _, pair := range s.members {
		l.style.adopt(pair, s.indent+l.style.step)
	}
	l.defineSection(s)
	if s.kind == leftover && s.gap == "" {
		return s
	}
	s.gap = l.style.spacing + s.gap
	if below := l.first[id(s.key)]; below != nil {
		next := sectionAt(below)
		s.gap, next.gap = next.gap, s.gap
		l.index(l.order.InsertBefore(s, below), below)
		return s
	}
	for n := len(s.key) - 1; n > 0; n-- {
		if relative := l.last[id(s.key[:n])]; relative != nil {
			l.index(l.order.InsertAfter(s, relative), relative)
			return s
		}
	}
	l.index(l.order.PushBack(s), nil)
	return s
}

func sectionAt(element *list.Element) *entry {
	s, _ := element.Value.(*entry)
	return s
}

// index records a section that was put beside another, or at the end if that is nil.
func (l *layout) index(added, beside *list.Element) {
	key := sectionAt(added).key
	for n := 1; n <= len(key); n++ {
		start := id(key[:n])
		if first := l.first[start]; first == nil || first == beside && added.Next() == beside {
			l.first[start] = added
		}
		if last := l.last[start]; last == nil || beside == nil || last == beside && added.Prev() == beside {
			l.last[start] = added
		}
	}
}

// append adds an item, which made spells, to the array that own defines or to a new one.
func (l *layout) append(s Setting, own definition, made *entry) {
	table, isTable := s.Data.(map[string]any)
	_, above := l.nearest(s.Key)
	switch {
	case own.entry != nil && own.entry.kind == array:
		made.key = s.Key.Child(strconv.Itoa(len(own.entry.members)))
		l.add(own.entry, made)
	case isTable && !above.isClosed():
		item := l.addSection(&entry{
			kind: itemSection, key: s.Key.Child(strconv.Itoa(own.items)), opening: "[[", closing: "]]",
		})
		for _, name := range slices.Sorted(maps.Keys(table)) {
			l.set(Setting{Key: item.key.Child(name), Data: table[name]})
		}
	default:
		made.key = s.Key.Child("0")
		l.pending = []*entry{{kind: array, key: s.Key, opening: "[", closing: "]", members: []*entry{made}}}
		l.placePending()
	}
}

// finish returns the sections in order. A header that only led to tables which are gone goes too,
// since on containerd 1.x even a bare header resets a plugin.
func (l *layout) finish() []*entry {
	var sections []*entry
	needed := map[string]bool{}
	isBare := func(s *entry) bool { return s.kind == section && s.parent && len(s.members) == 0 }
	for element := l.order.Front(); element != nil; element = element.Next() {
		s := sectionAt(element)
		sections = append(sections, s)
		for n := 1; n < len(s.key) && !isBare(s); n++ {
			needed[id(s.key[:n])] = true
		}
	}
	for _, s := range sections {
		if isBare(s) && !needed[id(s.key)] {
			*s = entry{kind: leftover, gap: keepComments(s.gap, l.remains(s, "")+s.after)}
		}
	}
	return sections
}
