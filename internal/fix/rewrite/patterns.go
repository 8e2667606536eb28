package rewrite

import (
	"cmp"
	"slices"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/suggest"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// Search is a step's search that does not do its job.
type Search struct {
	plan.Edit

	// Worked is the same search where it does, as on another release. It may be zero.
	Worked plan.Edit
}

// rewording is a set of changes to a search's pattern and to the text that it writes.
type rewording struct{ pattern, writes []substitution }

func (r rewording) and(other rewording) rewording {
	joined := rewording{writes: slices.Concat(r.writes, other.writes), pattern: other.pattern}
	for _, sub := range r.pattern { // A wider change takes the place of those inside it.
		if !slices.ContainsFunc(other.pattern, func(wide substitution) bool {
			return wide.start < sub.end && sub.start < wide.end
		}) {
			joined.pattern = append(slices.Clip(joined.pattern), sub)
		}
	}
	return joined
}

// rewriter words a search anew.
type rewriter struct {
	Search

	pattern, writes view
	// old is the line that the search was meant for, and now its counterpart in the text that it sees now.
	// Either may be nil.
	old, now *tomldoc.Statement
	// table is the header of the table that has or would have that line now.
	table Key
}

// Rewordings returns ways to make a search do its job, the smallest first. With keepsOld there are also ways that
// leave it working where it does.
func Rewordings(search Search, keepsOld bool) [][]Edit {
	r := &rewriter{Search: search, pattern: viewOf(search.Sought, 0), writes: viewOf(search.Writes, 0)}
	if _, isSpelled := spelling(r.pattern.home); !isSpelled {
		return nil
	}
	r.writes.home = r.pattern.home
	r.findLines()
	var ways, copies [][]Edit
	for _, each := range r.rewordings() {
		inPattern, err := r.pattern.substitute(each.pattern)
		inWrites, other := r.writes.substitute(each.writes)
		edits := slices.Concat(inPattern, inWrites)
		isSame := func(way []Edit) bool { return slices.Equal(way, edits) }
		if cmp.Or(err, other) == nil && len(edits) > 0 && !slices.ContainsFunc(ways, isSame) {
			ways = append(ways, edits)
		}
	}
	if call, isFilter := filterAround(r.span()); isFilter && !strings.Contains(call.Text(), "regex_") {
		// Only a regular expression gets by without a quote inside the quotes.
		renamed := insertion(call.File, call.Start+strings.Index(call.Text(), "replace"), "regex_")
		for _, edits := range ways {
			ways = append(ways, append(slices.Clip(edits), renamed))
		}
	}
	for _, edits := range ways {
		if keepsOld {
			copies = append(copies, r.copiesWith(edits)...)
		}
	}
	return slices.Concat(ways, r.byKey(), copies)
}

func statementsOf(content text.Text) []tomldoc.Statement {
	document, err := tomldoc.Outline(tomldoc.Fit(content).File(""))
	if err != nil {
		return nil
	}
	return document.Statements
}

// findLines works out which line the search was meant for, and what that is called now.
func (r *rewriter) findLines() {
	if len(r.Worked.Matches) == 0 {
		return
	}
	matches := r.Worked.Matches
	meant := matches[max(slices.IndexFunc(matches, func(match plan.Match) bool {
		name, _, _ := strings.Cut(strings.TrimSpace(match.Before), " ")
		return strings.Contains(r.Pattern, name)
	}), 0)]
	before, after := statementsOf(r.Worked.Saw), statementsOf(r.Saw)
	at := slices.IndexFunc(before, func(each tomldoc.Statement) bool {
		return strings.Count(text.Content(each.Span.File)[:each.Span.Start], "\n")+1 == meant.Line
	})
	if at < 0 {
		return
	}
	r.old = &before[at]
	key := r.old.Key
	if r.old.IsHeader { // It stands for the table of the pair that goes below it.
		name, _ := cutPair(strings.TrimSpace(addedPair().FindString(r.writes.data)))
		if at+1 < len(before) && !before[at+1].IsHeader {
			name = cmp.Or(name, before[at+1].Key.Last())
		}
		key = key.Child(cmp.Or(strings.TrimSpace(strings.TrimSuffix(name, "=")), "any"))
	}
	wanted := newest(key)
	for i, each := range after {
		switch {
		case each.IsHeader && slices.Equal(newest(each.Key.Child(wanted.Last())), wanted):
			r.table = each.Key
		case !each.IsHeader && !r.old.IsHeader && slices.Equal(newest(each.Key), wanted):
			r.now = &after[i] // Of an old key and its successor, that is printed last.
		}
	}
}

func newest(key Key) Key {
	key, _ = keys.NewestForm(key, "any")
	return key
}

var (
	addedPair = pattern(`\b[A-Za-z_]\w* *= *\S`)
	words     = pattern(`\\.|[A-Za-z_]\w*`)
	// quotes matches a quote, but also a bracket expression so that those inside one are passed over.
	quotes     = pattern(`\[\^?["'][^\]]*\]|\\?["']`)
	pluginName = pattern(`(grpc|cri)(\\?\.)v1\\?\.(cri|runtime|images)`)
	// equalsSign matches up to a pair's value, with the patterns for white space and the ends of groups.
	equalsSign  = pattern(`=(?:(?: |\\s|\[\[:\w+:\]\]|\[ \\t\])(?:\*|\\?[+?])?|\\?\))*`)
	endsInDigit = pattern(`[0-9](?:\\?\.|[0-9])*(?:\\?["'])?\$?$`)
	versionTest = pattern(`version[^0-9[]{1,12}([23])`)
	quotedValue = pattern(`^\\?["'].*["']`)
	escapes     = pattern(`\\(.)`)
)

func (r *rewriter) rewordings() []rewording {
	names, quoted, anyValue := r.names(), r.quotesAs("."), r.anyValue()
	// A new name may start others, and may be the start of the old one.
	ended, either := rewording{writes: names.writes}, rewording{}
	for _, sub := range names.pattern {
		ended.pattern = append(ended.pattern, substitution{sub.start, sub.end, sub.with + `\b`})
		if strings.HasPrefix(r.pattern.data[sub.start:], sub.with) {
			either.pattern = append(either.pattern, substitution{sub.start, sub.end, sub.with + "[_a-z]*"})
		}
	}
	bounded := rewording{pattern: r.bounds()[:min(len(r.bounds()), 1)]}
	var all []rewording
	for _, start := range []rewording{names, bounded.and(names)} {
		all = append(all, start, start.and(anyValue), start.and(quoted), start.and(r.anyVersion()))
	}
	all = append(all, ended, bounded.and(ended))
	if len(r.Worked.Matches) == 0 {
		all = append(all, either, either.and(quoted))
	}
	all = append(all, names.and(r.quotesAs("'"))) // A search for plain text needs the very quote.
	for _, plugin := range r.plugins() {
		all = append(all, names.and(plugin), names.and(plugin).and(quoted))
	}
	whole := func(with string) rewording {
		return rewording{pattern: []substitution{{0, len(r.pattern.data), with}}}
	}
	switch {
	case r.old != nil && r.old.IsHeader && IsHeader(strings.TrimLeft(r.added(), "& \t\n")):
		// The table that it followed is gone, and a new one may go anywhere.
		all = append(all, whole(`^\[plugins\]`), whole(`^.plugins.$`))
	case r.old != nil && r.old.IsHeader && r.table != nil:
		all = append(all, whole(r.tablePattern()).and(rewording{writes: names.writes}))
	case r.now != nil:
		name := r.now.Key.Last()
		all = append(all, whole(`\b`+name+" = .*").and(r.restated(name+" = ")),
			whole(" "+name+" = .*").and(r.restated(" "+name+" = ")))
	case r.old != nil && r.table != nil && len(r.Writes) > 0: // The new text leaves the key out, so it goes below its header.
		matched := `\g<0>`
		if r.delimiter() != "" {
			matched = "&"
		}
		added := r.restated(matched + `\n` + r.old.Key.Last() + " = ")
		plugin := strings.TrimPrefix(r.table[min(len(r.table)-1, 1)], "io.containerd.")
		all = append(all, whole(r.tablePattern()).and(added), whole(plugin+".*"+r.tablePattern()).and(added))
	}
	return all
}

// bounds keeps the pattern's first word from matching inside a longer one: at its start, and at its end.
func (r *rewriter) bounds() []substitution {
	first := words().FindStringIndex(r.pattern.data)
	if first == nil || first[0] > 0 || r.pattern.data[0] == '\\' {
		return nil
	}
	return []substitution{{0, 0, `\b`}, {first[1], first[1], `\b`}}
}

// Narrowings returns ways to keep a search from the keys whose names only contain the one that it means.
func Narrowings(search plan.Edit) [][]Edit {
	r := &rewriter{pattern: viewOf(search.Sought, 0)}
	var ways [][]Edit
	for count := range r.bounds() {
		if edits, err := r.pattern.substitute(r.bounds()[:count+1]); err == nil {
			ways = append(ways, edits)
		}
	}
	return ways
}

// added returns the text that the search writes, with its line breaks.
func (r *rewriter) added() string {
	return strings.NewReplacer(`\n`, "\n", `\[`, "[", `\g<0>`, "", `\1`, "").Replace(r.writes.data)
}

// tablePattern matches the end of the table's header, whichever quotes that has.
func (r *rewriter) tablePattern() string {
	tail := r.table[max(len(r.table)-2, min(len(r.table)-1, 1)):].String()
	return strings.TrimPrefix(strings.ReplaceAll(tail, `"`, "."), ".io.containerd.") + `\]`
}

// newName returns what the text that the search sees calls a key, and whether it has become a list.
func (r *rewriter) newName(name string) (string, bool) {
	if r.now != nil && r.old.Key.Last() == name {
		return r.now.Key.Last(), r.now.Node.Kind == tomldoc.Array && r.old.Node.Kind != tomldoc.Array
	}
	for _, table := range []Key{{}, {"cni"}, {"containerd", "runtimes", "any"}} {
		key, data := keys.NewestForm(Key{"plugins", keys.CRI}.Child(table...).Child(name), "any")
		_, isList := data.([]any)
		if key.Last() != name && (!isList || strings.Contains(r.Saw.String(), key.Last())) {
			return key.Last(), isList
		}
	}
	if seen := r.Saw.String(); len(r.Worked.Matches) == 0 && len(r.Writes) > 0 && strings.Contains(r.Pattern, name+" =") &&
		!strings.Contains(seen, name) {
		known := slices.Compact(slices.Sorted(slices.Values(words().FindAllString(seen, -1))))
		if meant, isSure := suggest.Closest(name, known); isSure {
			return meant, false
		}
	}
	return name, false
}

// names gives the keys in the pattern, and in what it writes, their new names.
func (r *rewriter) names() rewording {
	rename := func(data string) (subs []substitution, isList bool) {
		for _, at := range words().FindAllStringIndex(data, -1) {
			if name, becomesList := r.newName(data[at[0]:at[1]]); name != data[at[0]:at[1]] {
				subs, isList = append(subs, substitution{at[0], at[1], name}), isList || becomesList
			}
		}
		return subs, isList
	}
	inPattern, isList := rename(r.pattern.data)
	inWrites, _ := rename(r.writes.data)
	start := r.valueStart()
	if value := quotedValue().FindString(r.writes.data[start:]); isList && value != "" {
		inWrites = append(inWrites, substitution{start, start, "["}, substitution{start + len(value), start + len(value), "]"})
	}
	if at := versionTest().FindStringSubmatchIndex(r.pattern.data); at != nil {
		inPattern = append(inPattern, substitution{at[2], at[3], "[" + r.pattern.data[at[2]:at[3]] + "-9]"})
	}
	return rewording{inPattern, inWrites}
}

// valueStart returns where the value starts in the text that the search writes.
func (r *rewriter) valueStart() int {
	key, _, isPair := strings.Cut(r.writes.data, "=")
	if !isPair {
		return len(r.writes.data) - len(strings.TrimPrefix(r.writes.data, `\1`))
	}
	return len(key) + 1 + len(indentOf(r.writes.data[len(key)+1:]))
}

// quotesAs puts other text in the place of each quote, since containerd 2 prints single ones.
func (r *rewriter) quotesAs(with string) rewording {
	var subs []substitution
	for _, at := range quotes().FindAllStringIndex(r.pattern.data, -1) {
		if r.pattern.data[at[0]] != '[' {
			subs = append(subs, substitution{at[0], at[1], with})
		}
	}
	return rewording{pattern: subs}
}

// anyValue matches the key whatever its default is.
func (r *rewriter) anyValue() rewording {
	at := equalsSign().FindStringIndex(r.pattern.data)
	if at == nil || at[1] == len(r.pattern.data) {
		return rewording{}
	}
	return rewording{pattern: []substitution{{at[1], len(r.pattern.data), ".*"}}}
}

// anyVersion matches a default that ends in a version, such as the pause image, whichever that is.
func (r *rewriter) anyVersion() rewording {
	at := endsInDigit().FindStringIndex(r.pattern.data)
	if at == nil || strings.ContainsAny(r.pattern.data[at[0]:], `"'$`) {
		return rewording{}
	}
	return rewording{pattern: []substitution{{at[0], at[1], "[0-9.]*"}}}
}

// plugins returns the other names that the CRI plugin may have in a pattern, and last one that matches them all.
func (r *rewriter) plugins() []rewording {
	at := pluginName().FindStringSubmatchIndex(r.pattern.data)
	if at == nil {
		return nil
	}
	var all []rewording
	for _, name := range []string{keys.Runtime, keys.Images, keys.CRI} {
		spelled := strings.ReplaceAll(strings.TrimPrefix(name, "io.containerd."), ".", r.pattern.data[at[4]:at[5]])
		all = append(all, rewording{pattern: []substitution{{at[0], at[1], spelled}}})
	}
	return append(all, rewording{pattern: []substitution{{at[0], at[1], ".*"}}})
}

// restated has the search write a whole pair with the value that it used to leave. What it writes of that stays.
func (r *rewriter) restated(key string) rewording {
	start, end := r.valueStart(), len(strings.TrimRight(r.writes.data, "\n"))
	at := slices.IndexFunc(r.Worked.Matches, func(match plan.Match) bool {
		return strings.Contains(match.Before, r.old.Key.Last())
	})
	_, value := cutPair(strings.TrimSpace(r.Worked.Matches[max(at, 0)].After))
	before, after, isInside := strings.Cut(value, escapes().ReplaceAllString(r.writes.data[min(start, end):end], "$1"))
	if !isInside || start >= end {
		return rewording{}
	}
	if _, isList := r.newName(r.old.Key.Last()); isList {
		before, after = "["+before, after+"]"
	}
	if delimiter := r.delimiter(); delimiter != "" {
		before, after = strings.ReplaceAll(before, delimiter, `\`+delimiter), strings.ReplaceAll(after, delimiter, `\`+delimiter)
	}
	return rewording{writes: []substitution{{0, start, key + before}, {end, end, after}}}
}

func (r *rewriter) span() source.Span {
	span, _ := r.pattern.extent(0, len(r.pattern.data))
	if !strings.HasPrefix(r.pattern.data, `\`) {
		return span
	}
	span.Start = len(strings.TrimRight(text.Content(span.File)[:span.Start], `\`))
	return span
}

// delimiter returns that of sed's s command, or "" for any other search.
func (r *rewriter) delimiter() string {
	span := r.span()
	if before := text.Content(span.File)[:span.Start]; len(before) > 1 && before[len(before)-2] == 's' &&
		!text.IsNameRune(rune(before[len(before)-1])) && !strings.ContainsAny(before[len(before)-1:], ` '"`) {
		return before[len(before)-1:]
	}
	return ""
}
