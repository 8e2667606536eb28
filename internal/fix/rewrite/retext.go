package rewrite

import (
	"cmp"
	"slices"
	"strings"

	"ctrdlint/internal/patch"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// retexter finds the edits that give a node's files a whole new text, line by line.
type retexter struct {
	*sheet

	// gone has the lines that go away, by their text, since they may turn up again elsewhere.
	gone map[string]*line
}

// textLine is a line of a node's file.
type textLine struct {
	span   source.Span
	source *line
}

// Retext returns the edits that give assembled files their new content. Blank lines stay as they are.
func Retext(files []File) ([]Edit, error) {
	r := &retexter{sheet: newSheet(), gone: map[string]*line{}}
	var steps []func() error
	for _, file := range files {
		lines, before := r.linesIn(file.File)
		after, indents := slices.DeleteFunc(linesOf(string(file.After)), isBlank), map[string]string{}
		for _, each := range after {
			indents[strings.TrimSpace(each)] = indentOf(each)
		}
		for _, change := range patch.Changes(before, trimEach(after)) {
			at := change.Start
			for _, added := range change.Lines {
				// A line is changed in place if one like it goes away here.
				skipped := slices.IndexFunc(before[at:change.End], func(gone string) bool { return isAlike(gone, added) })
				if skipped < 0 {
					steps = append(steps, r.adder(lines, at, added, indents[added]))
					continue
				}
				if err := cmp.Or(r.remove(lines[at:at+skipped]), r.alter(lines[at+skipped], added)); err != nil {
					return nil, err
				}
				at += skipped + 1
			}
			if err := r.remove(lines[at:change.End]); err != nil {
				return nil, err
			}
		}
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return r.render(nil)
}

// linesIn returns the lines of a file that are not blank, and their texts.
func (r *retexter) linesIn(file *source.File) (lines []textLine, texts []string) {
	data := text.Content(file)
	var previous *line
	for at := 0; at < len(data); at = lineEnd(data, at) {
		own := strings.TrimSpace(lineAt(data, at))
		if own == "" {
			continue
		}
		start := at + strings.Index(data[at:], own)
		key, _ := cutPair(own)
		span, anchor := spanOf(file, start, start+len(own)), start
		if key != own {
			anchor += len(key) - 1
		}
		l := r.locate(span, anchor)
		l.follow(previous)
		lines, texts, previous = append(lines, textLine{span, l}), append(texts, own), l
	}
	return lines, texts
}

// cutPair splits a line after its equals sign. Any other line is all key.
func cutPair(line string) (key, value string) {
	equals := strings.IndexByte(line, '=')
	if equals < 0 || IsHeader(line) || strings.HasPrefix(line, "#") {
		return line, ""
	}
	return line[:equals+1], strings.TrimSpace(line[equals+1:])
}

// IsHeader reports whether a line, or a part of one, opens a table.
func IsHeader(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "[") }

// isAlike reports whether two lines are both headers, or pairs with the same key or value.
func isAlike(a, b string) bool {
	keyA, valueA := cutPair(a)
	keyB, valueB := cutPair(b)
	if valueA == "" || valueB == "" {
		return IsHeader(a) && IsHeader(b)
	}
	return valueA == valueB || strings.TrimSpace(keyA) == strings.TrimSpace(keyB)
}

func (r *retexter) remove(lines []textLine) error {
	for _, each := range lines {
		if !r.isWhole(each.source) {
			return notOwnLine(each.span)
		}
		each.source.isGone, r.gone[each.span.Text()] = true, each.source
	}
	return nil
}

// alter changes the part of a line that differs.
func (r *retexter) alter(old textLine, now string) error {
	was := old.span.Text()
	start, end := differingWords(was, now)
	key, _ := cutPair(was)
	v := viewOf(text.Of(old.span), len(key)-1)
	sub := substitution{start, end, now[start : len(now)-(len(was)-end)]}
	subs := []substitution{sub}
	if before, after, isWrapped := strings.Cut(sub.with, was[start:end]); isWrapped {
		subs = []substitution{{start, start, before}, {end, end, after}}
	}
	edits, err := v.substitute(subs)
	r.edits = append(r.edits, edits...)
	return err
}

// differingWords returns the range of a line outside which another is the same. It holds whole words, and at
// least a byte.
func differingWords(was, is string) (start, end int) {
	for start < min(len(was), len(is)) && was[start] == is[start] {
		start++
	}
	end = len(was)
	for end > start && len(is)-(len(was)-end) > start && was[end-1] == is[len(is)-(len(was)-end)-1] {
		end--
	}
	const delimiters = "\"'[]= \t"
	start = strings.LastIndexAny(was[:start], delimiters) + 1
	for end < len(was) && (start == end || !strings.ContainsRune(delimiters, rune(was[end]))) {
		end++
	}
	return min(start, max(end-1, 0)), end
}

// adder returns the step that adds a line above that at an index. One that has gone elsewhere moves here.
func (r *retexter) adder(lines []textLine, at int, added, indent string) func() error {
	return func() error {
		if len(lines) == 0 {
			return RefusalError("the file has no text to add to")
		}
		beside, isAfter := lines[max(at-1, 0)], at > 0
		if at < len(lines) && (beside.source == nil || lines[at].source != nil &&
			len(lines[at].source.guards) < len(beside.source.guards)) {
			beside, isAfter = lines[at], false
		}
		l := beside.source
		if l == nil {
			return notOwnLine(beside.span)
		}
		margin := strings.TrimSuffix(l.indent, indentOf(lineAt(text.Content(beside.span.File), beside.span.Start)))
		made := addition{moved: r.gone[added], text: l.view.spell(added), indent: margin + indent}
		if isAfter {
			l.after = append(l.after, made)
		} else {
			l.before = append(l.before, made)
		}
		return nil
	}
}
