package rewrite

import (
	"slices"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// This file copies, removes and rearranges the steps that hold a pattern.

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
	if call, isFilter := filterAround(span); isFilter {
		copied, _ := apply(call, edits)
		return [][]Edit{{insertion(span.File, call.End, " "+copied)}}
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

var filterStart = pattern(`\|\s*[\w.]*replace\(\s*["']$`)

// filterAround returns the call of a Jinja filter such as regex_replace whose pattern stands at a span.
func filterAround(span source.Span) (source.Span, bool) {
	data := text.Content(span.File)
	start := lineStart(data, span.Start)
	at := filterStart().FindStringIndex(data[start:span.Start])
	if at == nil {
		return source.Span{}, false
	}
	start += at[0]
	for end := span.End; end < lineEnd(data, span.End); end++ {
		if data[end] == ')' && openQuote(0, data[start:end]) == 0 {
			return spanOf(span.File, start, end+1), true
		}
	}
	return source.Span{}, false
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
