package rewrite

import (
	"cmp"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge/source"
)

// mapping makes a table's new key from its old one, and so serves every turn of a loop. A name that stays is
// given by its position.
type mapping []string

const keptName = "\x00"

func mappingOf(from, to Key) mapping {
	made, next := mapping(slices.Clone(to)), 0
	for i, name := range to {
		if at := slices.Index(from[next:], name); at >= 0 {
			made[i], next = keptName+strconv.Itoa(next+at), next+at+1
		}
	}
	return made
}

func (m mapping) of(from Key) Key {
	key := Key(slices.Clone(m))
	for i, name := range key {
		if at, isKept := strings.CutPrefix(name, keptName); isKept {
			index, _ := strconv.Atoi(at)
			key[i] = from[min(index, len(from)-1)]
		}
	}
	return key
}

// table returns the key of the table under whose header a pair is to stand.
func (o *occurrence) table() Key {
	if names := o.names(o.Key); len(o.to) > len(names) && slices.Equal(o.names(o.to), names) {
		return o.to[:len(o.to)-len(names)]
	}
	return o.to[:len(o.to)-1]
}

// wishes returns the occurrences of a pair that have a say in where it goes. Those for which nothing is planned
// follow the others.
func (s *statement) wishes() []*occurrence {
	alive := slices.DeleteFunc(slices.Clone(s.occurrences), func(o *occurrence) bool { return o.into == nil || o.isReplaced })
	if len(alive) > 0 && alive[0].hasOwnKey() && slices.ContainsFunc(alive, (*occurrence).changes) {
		return slices.DeleteFunc(alive, func(o *occurrence) bool { return !o.changes() })
	}
	return alive
}

// group is the headers of one file that name the same table, as those in the arms of a condition do.
type group struct {
	headers []*statement
	// options are the tables that its pairs ask for, the most wanted first.
	options  []mapping
	hasPairs bool
}

func (g *group) first() *occurrence { return g.headers[0].occurrences[0] }

func (g *group) occurrences() []*occurrence {
	var all []*occurrence
	for _, header := range g.headers {
		all = append(all, header.occurrences...)
	}
	return all
}

// groups returns the headers, each with the tables that its pairs ask for.
func (e *Editor) groups() []*group {
	type name struct{ file, key string }
	var groups []*group
	byName, byHeader := map[name]*group{}, map[*statement]*group{}
	for _, each := range e.statements {
		first := each.occurrences[0]
		if !first.IsHeader {
			continue
		}
		own := name{strconv.Itoa(first.in.index), first.Key.String()}
		if each.line != nil {
			own.file = each.line.span.File.Name
		}
		if byName[own] == nil {
			byName[own] = &group{}
			groups = append(groups, byName[own])
		}
		byName[own].headers, byHeader[each] = append(byName[own].headers, each), byName[own]
		byName[own].hasPairs = byName[own].hasPairs ||
			slices.ContainsFunc(each.occurrences, func(o *occurrence) bool { return len(o.pairs) > 0 })
	}
	e.vote(byHeader)
	return groups
}

// vote gives each pair of the source one voice. One that cannot move outweighs all others.
func (e *Editor) vote(byHeader map[*statement]*group) {
	type ballot struct {
		group *group
		table string
	}
	const immovable = 1 << 20
	votes := map[ballot]int{}
	for _, each := range e.statements {
		cast := map[ballot]bool{}
		for _, o := range each.wishes() {
			if o.header == nil || o.into != o.in || len(o.table()) == 0 {
				continue
			}
			g, option := byHeader[o.header.source], mappingOf(o.header.Key, o.table())
			own := ballot{g, Key(option).String()}
			if votes[own] == 0 {
				g.options = append(g.options, option)
				if o.table().Last() == o.header.Key.Last() || e.isUsual(o.header.Key, o.table()) {
					votes[own]++ // It breaks a tie.
				}
			}
			if !cast[own] && o.hasOwnKey() {
				votes[own] += 2
			} else if !cast[own] {
				votes[own] += immovable
			}
			cast[own] = true
		}
	}
	for _, g := range byHeader {
		slices.SortStableFunc(g.options, func(a, b mapping) int {
			return votes[ballot{g, Key(b).String()}] - votes[ballot{g, Key(a).String()}]
		})
	}
}

func (e *Editor) isUsual(from, to Key) bool { return e.Usual != nil && slices.Equal(e.Usual(from), to) }

// assignTables gives each header its table, or takes it away.
func (e *Editor) assignTables() error {
	groups := e.groups()
	// Those that keep their table choose first. One with no pairs follows the tables inside it, and so comes last.
	rank := func(g *group) int {
		switch own := g.first().Key; {
		case len(g.options) == 0:
			return 1000 - len(own)
		case slices.Equal(g.options[0].of(own), own):
			return 0
		case e.isUsual(own, g.options[0].of(own)):
			return 1
		}
		return 2
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Compare(rank(a), rank(b)) })
	wanted := e.wantedTables()
	for _, g := range groups {
		options := e.optionsOf(g)
		at := slices.IndexFunc(options, func(option mapping) bool { return e.mayTake(g, option, wanted) })
		var err error
		if at < 0 {
			err = e.dropHeaders(g)
		} else {
			err = e.renameHeaders(g, options[at])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *Editor) optionsOf(g *group) []mapping {
	first := g.first()
	switch {
	case first.source.line == nil && !slices.ContainsFunc(first.pairs, (*occurrence).changes):
		return []mapping{mappingOf(first.Key, first.Key)}
	case slices.ContainsFunc(g.headers, e.hasSplice) && (e.Usual != nil || len(g.options) == 0):
		usual := first.Key
		if e.Usual != nil {
			usual = e.Usual(usual)
		}
		return []mapping{mappingOf(first.Key, usual)}
	case g.hasPairs && len(g.options) == 0 &&
		slices.ContainsFunc(first.pairs, func(o *occurrence) bool { return o.isReplaced }):
		return []mapping{mappingOf(first.Key, first.Key)}
	case g.hasPairs:
		return g.options
	}
	var implied, own []mapping
	for _, o := range g.occurrences() {
		isParent := false
		for _, inner := range o.in.occurrences {
			if !inner.IsHeader || len(inner.Key) <= len(o.Key) || !inner.Key.HasPrefix(o.Key) {
				continue
			}
			isParent = true
			if above := len(inner.to) - len(inner.Key) + len(o.Key); inner.into != nil && above > 0 &&
				slices.Equal(inner.to[above:], inner.Key[len(o.Key):]) {
				implied = append(implied, mappingOf(o.Key, inner.to[:above]))
			} else if inner.into != nil && inner.to.HasPrefix(o.Key) {
				implied = append(implied, mappingOf(o.Key, o.Key))
			}
		}
		if !isParent && o.into != nil {
			own = append(own, mappingOf(o.Key, o.to))
		}
	}
	return slices.CompactFunc(append(implied, own...), slices.Equal)
}

// wantedTables returns the pairs that ask for each table.
func (e *Editor) wantedTables() map[string][]*statement {
	wanted := map[string][]*statement{}
	for _, each := range e.statements {
		for _, o := range each.wishes() {
			if o.IsHeader || !o.changes() {
				continue
			}
			if name := o.table().String(); !slices.Contains(wanted[name], each) {
				wanted[name] = append(wanted[name], each)
			}
		}
	}
	return wanted
}

// mayTake reports whether a table is free for some headers. TOML opens a table only once, so a header under a
// condition must leave alone a table that other pairs need without that condition.
func (e *Editor) mayTake(g *group, option mapping, wanted map[string][]*statement) bool {
	first := g.first()
	table := option.of(first.Key)
	if slices.Equal(table, first.Key) {
		return first.in.tables[table.String()] == nil || len(g.headers) > 1
	}
	var own big.Int
	for _, o := range g.occurrences() {
		if o.in.tables[option.of(o.Key).String()] != nil {
			return false
		}
		own.SetBit(&own, o.in.index, 1)
	}
	return e.isUsual(first.Key, table) || !slices.ContainsFunc(wanted[table.String()], func(pair *statement) bool {
		return overlaps(&own, &pair.documents) && !covers(&own, &pair.documents)
	})
}

func overlaps(a, b *big.Int) bool { return new(big.Int).And(a, b).Sign() != 0 }

func covers(outer, inner *big.Int) bool { return new(big.Int).AndNot(inner, outer).Sign() == 0 }

func (e *Editor) renameHeaders(g *group, option mapping) error {
	for _, header := range g.headers {
		own := &section{header: header}
		e.sections = append(e.sections, own)
		for _, o := range header.occurrences {
			o.to, o.into = option.of(o.Key), o.in
			o.in.tables[o.to.String()] = own
			if err := e.rename(o, o.Names, o.names(o.Key), o.names(o.to)); err != nil {
				return err
			}
		}
	}
	return nil
}

// dropHeaders takes away headers whose pairs all go. If those stay as comments, so do the headers.
func (e *Editor) dropHeaders(g *group) error {
	for _, o := range g.occurrences() {
		l := o.source.line
		if !e.isWhole(l) {
			return notOwnLine(o.Span)
		}
		o.into = nil
		if slices.ContainsFunc(o.pairs, func(pair *occurrence) bool { return pair.note != "" }) {
			l.note = new("")
		}
		l.isGone = l.note == nil
	}
	return nil
}

// rename gives the parts of a statement's key other names. Those that stay keep their spelling.
func (e *Editor) rename(o *occurrence, spans []source.Span, from, to Key) error {
	for len(from) > 1 && len(to) > 1 && from.Last() == to.Last() {
		from, to, spans = from[:len(from)-1], to[:len(to)-1], spans[:len(spans)-1]
	}
	if slices.Equal(from, to) {
		return nil
	}
	v, shared := o.view(), min(len(from), len(to))
	var errs []error
	replace := func(start, end int, with string) {
		edit, err := v.replace(start-o.Span.Start, end-o.Span.Start, with)
		e.edits, errs = append(e.edits, edit), append(errs, err)
	}
	for i, span := range spans[:shared] {
		spelled := tomldoc.QuoteName(to[i])
		switch wasQuoted := strings.ContainsAny(span.Text()[:1], `"'`); {
		case from[i] == to[i]:
		case wasQuoted && !strings.ContainsAny(to[i], `"'\`):
			replace(span.Start+1, span.End-1, to[i])
		default:
			replace(span.Start, span.End, spelled)
		}
	}
	end := spans[shared-1].End
	if len(to) > shared {
		replace(end, end, "."+to[shared:].String())
	} else if len(from) > shared {
		replace(end, spans[len(spans)-1].End, "")
	}
	return cmp.Or(errs...)
}
