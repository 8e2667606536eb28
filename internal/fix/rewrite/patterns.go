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
		edits := append(inPattern, inWrites...)
		isSame := func(way []Edit) bool { return slices.Equal(way, edits) }
		if cmp.Or(err, other) == nil && len(edits) > 0 && !slices.ContainsFunc(ways, isSame) {
			ways = append(ways, edits)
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
	names, quoted, anyValue := r.names(), r.anyQuote(), r.anyValue()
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
	for _, plugin := range r.plugins() {
		all = append(all, names.and(plugin), names.and(plugin).and(quoted))
	}
	whole := func(with string) rewording {
		return rewording{pattern: []substitution{{0, len(r.pattern.data), with}}}
	}
	switch {
	case r.old != nil && r.old.IsHeader && isHeader(strings.TrimLeft(r.added(), "& \t\n")):
		// The table that it followed is gone, and a new one may go anywhere.
		all = append(all, whole(`^\[plugins\]`), whole(`^.plugins.$`))
	case r.old != nil && r.old.IsHeader && r.table != nil:
		all = append(all, whole(r.tablePattern()).and(rewording{writes: names.writes}))
	case r.now != nil:
		name := r.now.Key.Last()
		all = append(all, whole(`\b`+name+" = .*").and(r.restated(name+" = ")),
			whole(" "+name+" = .*").and(r.restated(" "+name+" = ")))
	case r.old != nil && r.table != nil: // The new text leaves the key out, so it goes below its header.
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
		if meant, isSure := suggest.Closest(name, slices.Compact(slices.Sorted(slices.Values(words().FindAllString(seen, -1))))); isSure {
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

// anyQuote matches either kind of quote, since containerd 2 prints the other.
func (r *rewriter) anyQuote() rewording {
	var subs []substitution
	for _, at := range quotes().FindAllStringIndex(r.pattern.data, -1) {
		if r.pattern.data[at[0]] != '[' {
			subs = append(subs, substitution{at[0], at[1], "."})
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
	at := slices.IndexFunc(r.Worked.Matches, func(match plan.Match) bool { return strings.Contains(match.Before, r.old.Key.Last()) })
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

var (
	anchorOption = pattern(`^\s*(insert(?:after|before):.*)$`)
	// taskPattern matches the line of a task's pattern, or of an item of its loop.
	taskPattern = pattern(`^\s*(?:- )?\{?\s*(?:regexp?|search|from|pattern|old|src|find):|regexp?[=:]`)
	taskName    = pattern(`(?m)^\s*(?:- )?name: .*?(["']?)\r?$`)
	ownLine     = pattern(`^\s*(?:- |RUN |&& )?(?:sudo )?(?:sed -i|-e )`)
)

// byKey has Ansible's lineinfile look for its line's key, in the place of a header to put the line under.
func (r *rewriter) byKey() [][]Edit {
	span := r.span()
	data := text.Content(span.File)
	name, value := cutPair(strings.TrimSpace(r.writes.data))
	at := anchorOption().FindStringSubmatchIndex(lineAt(data, span.Start))
	task, isTask := itemAt(span)
	start := lineStart(data, span.Start)
	if r.Fallback && isTask && r.now == nil && r.table != nil && !strings.Contains(task.Text(), "insert") {
		// The new text leaves the key out, so the line needs a place.
		line := indentOf(lineAt(data, span.Start)) + "insertafter: '" + r.tablePattern() + "'"
		return [][]Edit{{insertLines(span.File, lineEnd(data, span.Start), []string{line})}}
	}
	if at == nil || value == "" || !isTask || strings.Contains(task.Text(), "regexp:") {
		return nil
	}
	name, _ = r.newName(strings.TrimSpace(strings.TrimSuffix(name, "=")))
	edits, _ := r.writes.substitute(r.names().writes)
	return [][]Edit{append(edits, Edit{spanOf(span.File, start+at[2], start+at[3]), `regexp: '^\s*` + name + ` ='`})}
}

// Removals returns the way to take away a step that has a line or a task to itself, if there is one.
func Removals(search plan.Edit) [][]Edit {
	data := text.Content(search.At.File)
	line := lineAt(data, search.At.Start)
	if task, isTask := itemAt(search.At); isTask && taskPattern().MatchString(line) {
		if task.Start > 0 && isBlank(lineAt(data, task.Start-1)) {
			task.Start = lineStart(data, task.Start-1)
		}
		return [][]Edit{{{Span: task.Span}}}
	}
	if !hasOwnLine(line) || strings.Contains(line, ";") {
		return nil
	}
	return [][]Edit{{{Span: spanOf(search.At.File, lineStart(data, search.At.Start), lineEnd(data, search.At.Start))}}}
}

// hasOwnLine reports whether a line is one whole sed, or one of its expressions that another line follows.
func hasOwnLine(line string) bool {
	return ownLine().MatchString(line) && strings.Count(line, "-e ") <= 1 &&
		strings.HasSuffix(line, `\`) != (strings.Contains(line, "sed ") && !strings.Contains(line, "&& "))
}

// copiesWith returns the ways to add a copy of the step with some edits, so that each release has its own.
func (r *rewriter) copiesWith(edits []Edit) [][]Edit {
	span := r.span()
	if task, isTask := itemAt(span); isTask && taskPattern().MatchString(lineAt(text.Content(span.File), span.Start)) {
		return [][]Edit{copyTask(task, span, edits)}
	}
	added := r.copyCommand(edits)
	if added == nil {
		return nil
	}
	// Only containerd 1 prints double quotes, so they keep the first step from the new text.
	narrow := r.anyValue().pattern
	for i := range narrow {
		narrow[i].with = `".*"`
	}
	if narrowing, err := r.pattern.substitute(narrow); err == nil && len(narrowing) > 0 {
		return [][]Edit{added, append(narrowing, added...)}
	}
	return [][]Edit{added}
}

// copyCommand copies a command of sed: with its line if it has one of its own, and else within its script.
func (r *rewriter) copyCommand(edits []Edit) []Edit {
	span, delimiter := r.span(), r.delimiter()
	data := text.Content(span.File)
	whole := spanOf(span.File, lineStart(data, span.Start), lineEnd(data, span.End))
	line := strings.TrimRight(whole.Text(), "\r\n")
	if hasOwnLine(line) && (delimiter == "" || !strings.Contains(line, ";")) {
		copied, _ := apply(whole, edits) // A copy that is not changed does not help, and is not taken.
		return []Edit{insertLines(span.File, whole.End, linesOf(copied))}
	}
	if delimiter == "" {
		return nil
	}
	written, _ := r.writes.extent(0, len(r.writes.data))
	from := max(written.End, span.End+1)
	command := spanOf(span.File, span.Start-2, from+max(strings.Index(data[from:], delimiter), 0)+1)
	command.End += len(data[command.End:]) - len(strings.TrimLeft(data[command.End:], "gI0123456789"))
	copied, _ := apply(command, edits)
	if next, quote := lineAt(data, whole.End), data[max(command.Start-1, 0):command.Start]; strings.HasSuffix(line, `\`) &&
		strings.HasPrefix(strings.TrimSpace(next), "-e ") && strings.HasPrefix(data[command.End:], quote+" ") {
		return []Edit{insertLines(span.File, whole.End, []string{indentOf(next) + "-e " + quote + copied + quote + ` \`})}
	}
	return []Edit{insertion(span.File, command.End, "; "+copied)}
}

// copyTask copies an Ansible task. Each lineinfile is told to do nothing if its pattern does not match.
func copyTask(task item, span source.Span, edits []Edit) []Edit {
	data := text.Content(span.File)
	var inBoth []Edit
	if strings.Contains(task.Text(), "lineinfile") && !text.ContainsAny(task.Text(), "backrefs", "absent") {
		line := indentOf(lineAt(data, span.Start)) + "backrefs: true"
		inBoth = append(inBoth, insertion(span.File, lineStart(data, span.Start), line+newlineOf(span.File)))
	}
	edits = slices.Concat(edits, inBoth)
	if at := taskName().FindStringSubmatchIndex(task.Text()); at != nil {
		edits = append(edits, insertion(span.File, task.Start+at[2], " (containerd 2)"))
	}
	copied, _ := apply(task.Span, edits)
	if task.Start > 0 && isBlank(lineAt(data, task.Start-1)) {
		copied = "\n" + copied
	}
	return append(inBoth, insertLines(span.File, task.End, linesOf(copied)))
}
