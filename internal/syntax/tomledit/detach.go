package tomledit

import (
	"cmp"
	"slices"
	"strings"
)

// routeOf returns where a key goes.
func (f *File) routeOf(key Key) route {
	for n := len(key); n > 0 && len(f.routes) > 0; n-- {
		if found, ok := f.routes[id(key[:n])]; ok {
			found.key = found.key.Child(key[n:]...)
			return found
		}
	}
	return route{file: f, key: key}
}

// fits reports whether a pair that goes to r can stay where it is written, in a table that goes to table.
func (r route) fits(pair *entry, table route) bool {
	extra := len(r.key) - len(table.key)
	return r.file != nil && r.file == table.file && r.key.HasPrefix(table.key) &&
		(extra == 1 || extra > 1 && extra <= len(pair.names))
}

// detach gives every entry its new key, and hands those that cannot stay to the file that gets them.
func (f *File) detach() {
	f.detachPairs(f.top, route{file: f})
	for i, to := range f.headerRoutes() {
		each := f.sections[i]
		f.detachPairs(each, to)
		each.moved = !slices.Equal(each.key, to.key)
		each.key = to.key
		switch to.file {
		case f:
		case nil:
			f.sections[i] = &entry{kind: leftover, gap: keepComments(each.gap, f.remains(each, to.note)+each.after)}
		default:
			f.sections[i] = &entry{kind: leftover, gap: keepComments(each.gap, "")}
			each.gap, to.file.incoming = "", append(to.file.incoming, each)
		}
	}
}

// keepComments joins a gap and the text below it, unless they are blank.
func keepComments(gap, text string) string {
	if isBlank(gap + text) {
		return ""
	}
	return gap + text
}

func (f *File) detachPairs(header *entry, table route) {
	var kept []*entry
	var left strings.Builder // The text of the pairs that are gone, for the next that stays.
	for _, pair := range header.members {
		to := f.detachValue(pair)
		if to.fits(pair, table) {
			pair.gap, kept = left.String()+pair.gap, append(kept, pair)
			left.Reset()
			continue
		}
		left.WriteString(pair.gap)
		pair.gap = ""
		if to.file == nil {
			left.WriteString(f.remains(pair, to.note))
		} else {
			to.file.pending = append(to.file.pending, pair)
		}
		header.noteLeaver(pair, to)
	}
	header.members, header.after = kept, keepComments(left.String(), header.after)
}

// detachValue routes a pair or an item, and what its value holds. An inline table that is left empty goes away.
func (f *File) detachValue(e *entry) route {
	to, members := f.entryRoute(e), e.members
	if to.file == nil && !f.keepsMember(e) {
		return to
	}
	e.key, e.members = to.key, nil
	for _, member := range members {
		memberTo := f.detachValue(member)
		stays := memberTo.fits(member, to)
		if !stays || len(e.members) == 0 {
			e.hoisted, member.gap = append(e.hoisted, commentsIn(member.gap)...), ""
		}
		switch {
		case stays:
			e.members = append(e.members, member)
		case memberTo.file == nil:
			e.hoisted = append(e.hoisted, commentsIn(f.remains(member, memberTo.note))...)
		default:
			memberTo.file.pending = append(memberTo.file.pending, member)
		}
		if !stays {
			e.noteLeaver(member, memberTo)
		}
	}
	if len(e.members) == 0 && len(members) > 0 {
		e.tidy()
		if e.kind == inlineTable && e.names != nil || to.file == nil {
			return route{}
		}
	}
	if f.strict && e.kind == inlineTable && e.isLoose() {
		e.tidy()
	}
	return to
}

func (e *entry) noteLeaver(member *entry, to route) {
	if to.file == nil {
		member = member.firstMoved
	}
	e.firstMoved = cmp.Or(e.firstMoved, member)
}

// keepsMember reports whether something inside a value that goes away has a route of its own.
func (f *File) keepsMember(e *entry) bool {
	return slices.ContainsFunc(e.members, func(member *entry) bool {
		return f.routeOf(member.key).file != nil || f.keepsMember(member)
	})
}

// isLoose reports whether an inline table has line breaks or a trailing comma.
func (e *entry) isLoose() bool {
	return strings.ContainsAny(e.opening+e.closing, "\n,") ||
		slices.ContainsFunc(e.members, func(member *entry) bool { return strings.Contains(member.gap, "\n") })
}

// tidy puts the members of a value on one line.
func (e *entry) tidy() {
	e.hoisted = append(e.hoisted, commentsIn(e.opening)...)
	for i, member := range e.members {
		e.hoisted, member.gap = append(e.hoisted, commentsIn(member.gap)...), ", "[:2*min(i, 1)]
	}
	e.hoisted = append(e.hoisted, commentsIn(e.closing)...)
	switch {
	case e.kind == array:
		e.opening, e.closing = "[", "]"
	case len(e.members) == 0:
		e.opening, e.closing = "{", "}"
	default:
		e.opening, e.closing = "{ ", " }"
	}
}

// innerComments returns the comments inside a value.
func (e *entry) innerComments() []string {
	comments := e.hoisted
	if e.kind == array || e.kind == inlineTable {
		comments = append(comments, commentsIn(e.opening)...)
		for _, member := range e.members {
			comments = append(append(comments, commentsIn(member.gap+member.comments+member.tail)...),
				member.innerComments()...)
		}
		comments = append(comments, commentsIn(e.closing)...)
	}
	return comments
}

// remains returns the lines that stay of an entry that goes away: its comments, and with a note its text too.
func (f *File) remains(e *entry, note string) string {
	if note == "" || e.firstMoved != nil {
		comments := e.comments + f.style.lines(e.indent, append(e.innerComments(), commentsIn(e.tail)...))
		if e.firstMoved == nil {
			return comments
		}
		e.firstMoved.comments, e.firstMoved.indent = comments+e.firstMoved.comments, e.indent
		return ""
	}
	var text strings.Builder
	e.writeStatement(&text)
	comments := e.allHoisted()
	for line := range strings.Lines(text.String() + e.tail) {
		comments = append(comments, "# "+strings.TrimRight(line, "\r\n"))
		if !e.isSection() && note != "" {
			comments[len(comments)-1], note = "# "+note+":"+comments[len(comments)-1][1:], ""
		}
	}
	return e.comments + f.style.lines(e.indent, comments)
}
