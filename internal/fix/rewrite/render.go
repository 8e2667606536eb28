package rewrite

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

var (
	// truncation matches the parts of a command by which it replaces a file.
	truncation = pattern(`(^|[^>&\d])>(\s*(?:/(?:[^d]|d[^e])|[^>&/\s]))|\btee( +[^- ])`)
	blankLines = pattern(`(?m)^[ \t]*\r?\n`)
)

// appending turns a command that replaces a file into one that adds to it.
func appending(command string) string {
	return truncation().ReplaceAllStringFunc(command, func(found string) string {
		if rest, isTee := strings.CutPrefix(found, "tee"); isTee {
			return "tee -a" + rest
		}
		return strings.Replace(found, ">", ">>", 1)
	})
}

// renderer turns what is to become of a sheet's lines into edits.
type renderer struct {
	*sheet

	made []Edit
	// cut has the whole lines that go away, by file, and redone the other spans that get new text.
	cut    map[string][]source.Span
	redone []source.Span
	err    error
}

func (s *sheet) render(steps []Edit) ([]Edit, error) {
	for i, edit := range s.edits {
		s.edits[i].Span.File = s.open(edit.Span.File)
	}
	r := &renderer{sheet: s, made: steps, cut: map[string][]source.Span{}}
	slices.SortStableFunc(s.lines, func(a, b *line) int { return a.span.Start - b.span.Start })
	for _, l := range s.lines {
		if l.standsAlone() {
			r.renderAlone(l)
		} else if !isChained(l.previous, l) {
			r.renderChain(l)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.cut)) {
		r.cutLines(name)
	}
	for _, edit := range s.edits {
		if !slices.ContainsFunc(r.redone, func(span source.Span) bool { return holds(span, edit.Span) }) {
			r.made = append(r.made, edit)
		}
	}
	return r.made, r.err
}

// textOf returns a line's source with its edits, as lines without the indentation of the first.
func (r *renderer) textOf(l *line) []string {
	edited, err := apply(l.span, r.edits)
	r.err = cmp.Or(r.err, err)
	lines := linesOf(edited)
	for i, each := range lines {
		if i > 0 && !isBlank(withoutTags(each)) {
			lines[i] = strings.TrimPrefix(each, l.indent)
		}
	}
	if l.note == nil {
		return lines
	}
	for i, each := range lines {
		if !isBlank(withoutTags(each)) {
			lines[i] = "# " + each
		}
	}
	if *l.note != "" {
		lines[0] = "# " + *l.note + ":" + strings.TrimPrefix(lines[0], "#")
	}
	return lines
}

// wordOf returns an addition as it is to stand beside a line that a command or a string holds.
func (r *renderer) wordOf(added addition, beside *line) string {
	from := cmp.Or(added.moved, beside)
	spelled := added.text
	if added.moved != nil {
		spelled = strings.Join(r.textOf(added.moved), " ")
	}
	if _, isQuoted := beside.word(); !isQuoted {
		return added.indent + spelled
	}
	quote := string(cmp.Or(from.view.quote(), '\''))
	return quote + added.indent + spelled + quote
}

// linesFor returns the lines of the source that add some lines beside one that stands alone.
func (r *renderer) linesFor(additions []addition, beside *line) []string {
	var out guarded
	prefix, suffix := beside.wrapping()
	for _, added := range additions {
		lines := []string{added.text}
		var guards []guard
		if added.moved != nil {
			guards, lines = beyond(added.moved.guards, beside.guards), r.textOf(added.moved)
			if comments := added.moved.comments().Text(); comments != "" && added.moved.isMoved {
				lines = append(trimEach(linesOf(comments)), lines...)
			}
		}
		switch {
		case beside.isPlain && slices.ContainsFunc(guards, guard.isShell):
			r.err = cmp.Or(r.err, error(leavesCondition(added.moved)))
		case beside.isPlain:
			out.add(guards, indented(added.indent, lines...)...)
		case added.moved != nil && !added.moved.isPlain && added.moved.standsAlone():
			ownPrefix, ownSuffix := added.moved.wrapping()
			out.add(guards, ownPrefix+r.wordOf(added, added.moved)+appending(ownSuffix))
		case lines[0] != "":
			out.add(guards, prefix+r.wordOf(added, beside)+appending(suffix))
		}
	}
	return out.close()
}

func leavesCondition(l *line) RefusalError {
	return RefusalError(l.span.String() + " would have to leave its condition")
}

func trimEach(lines []string) []string {
	for i, each := range lines {
		lines[i] = strings.TrimSpace(each)
	}
	return lines
}

func (r *renderer) renderAlone(l *line) {
	whole := l.whole()
	_, suffix := l.wrapping()
	truncates := !l.isPlain && appending(suffix) != suffix
	if lines := r.linesFor(l.before, l); len(lines) > 0 {
		at := l.comments().Start
		if l.top != nil {
			at = *l.top
		}
		if at == 0 && strings.HasPrefix(l.data(), "\ufeff") {
			at = len("\ufeff")
		}
		if word, _ := l.word(); truncates { // The first command is the one that replaces the file.
			lines[0] = strings.TrimSuffix(lines[0], appending(suffix)) + suffix
			r.made = append(r.made, Edit{spanOf(word.File, word.End, word.End+len(suffix)), appending(suffix)})
		}
		r.made = append(r.made, insertLines(whole.File, at, lines))
	}
	switch {
	case l.note != nil:
		r.redo(l.span, strings.Join(r.textOf(l), newlineOf(whole.File)+l.indent))
	case l.isGone && truncates:
		r.redo(l.span, "")
	case l.isGone:
		if l.isMoved {
			whole.Start = l.comments().Start
		}
		r.cut[whole.File.Name], r.redone = append(r.cut[whole.File.Name], whole), append(r.redone, l.span)
	}
	if lines := r.linesFor(l.after, l); len(lines) > 0 {
		r.made = append(r.made, insertLines(whole.File, whole.End, lines))
	}
}

func (r *renderer) redo(span source.Span, with string) {
	r.made, r.redone = append(r.made, Edit{span, with}), append(r.redone, span)
}

// isChained reports whether two lines follow each other in one string, or in one list of commands.
func isChained(first, second *line) bool {
	return first != nil && second != nil && first.next == second && second.previous == first &&
		!first.standsAlone() && !second.standsAlone()
}

func glueBetween(first, second *line) string {
	if first == nil || second == nil {
		return ""
	}
	from, _ := first.word()
	to, _ := second.word()
	return first.data()[from.End:max(from.End, to.Start)]
}

// renderChain writes a chain of lines anew, with the text that stood between them.
func (r *renderer) renderChain(first *line) {
	chain := []*line{first}
	for l := first; isChained(l, l.next); l = l.next {
		chain = append(chain, l.next)
	}
	last := chain[len(chain)-1]
	if !slices.ContainsFunc(chain, func(l *line) bool { return l.isGone || l.note != nil || len(l.before)+len(l.after) > 0 }) {
		return
	}
	glue := usualGlue(chain)
	var words, glues []string
	for _, l := range chain {
		own := []addition{{moved: l, indent: l.indent}}
		if l.isGone {
			own = nil
		}
		for _, added := range slices.Concat(l.before, own, l.after) {
			if added.moved != nil && len(beyond(added.moved.guards, l.guards)) > 0 {
				r.err = cmp.Or(r.err, error(leavesCondition(added.moved)))
			}
			if added.moved == l && l != last && l != first {
				words, glues = append(words, r.wordOf(added, l)), append(glues, glueBetween(l, l.next))
			} else if added.moved != nil || added.text != "" {
				words, glues = append(words, r.wordOf(added, l)), append(glues, appending(glue))
			}
		}
	}
	if command := commandAt(first.span, 0); len(words) == 0 && ownLine().MatchString(command.Text()) &&
		holds(command, last.span) { // The sed has nothing left to add.
		r.cut[command.File.Name], r.redone = append(r.cut[command.File.Name], command), append(r.redone, command)
		return
	}
	if len(words) == 0 {
		words, glues = []string{r.wordOf(addition{}, first)}, []string{""}
	}
	if first != last { // It may be what replaces the file.
		glues[0] = glueBetween(first, first.next)
	}
	glues[len(glues)-1] = ""
	for i := range words {
		words[i] += glues[i]
	}
	from, _ := first.word()
	to, _ := last.word()
	r.redo(spanOf(from.File, from.Start, to.End), strings.Join(words, ""))
}

// usualGlue returns the shortest text that leads from one line of a chain to the next.
func usualGlue(chain []*line) string {
	glues := []string{glueBetween(chain[0].previous, chain[0])}
	for _, l := range chain {
		glues = append(glues, appending(glueBetween(l, l.next)))
	}
	if len(chain) > 1 {
		glues = glues[1:len(chain)]
	}
	if glues = slices.DeleteFunc(glues, func(glue string) bool { return glue == "" }); len(glues) > 0 {
		return slices.MinFunc(glues, func(a, b string) int { return len(a) - len(b) })
	}
	prefix, suffix := chain[0].wrapping()
	return suffix + newlineOf(chain[0].span.File) + prefix
}

// isAddedTo reports whether new text goes inside a span.
func (r *renderer) isAddedTo(span source.Span) bool {
	return slices.ContainsFunc(r.made, func(edit Edit) bool {
		return isSameFile(span, edit.Span) && span.Start < edit.Span.Start && edit.Span.Start < span.End
	})
}

// cutBlocks widens the lines that go away from a file by the blocks, and the last arms, that they leave empty.
func (r *renderer) cutBlocks(name string) []source.Span {
	cut, file := r.cut[name], r.files[name]
	data := text.Content(file)
	for _, each := range slices.Backward(r.blocks[name]) {
		last := each.tags[len(each.tags)-1]
		for arm, tag := range each.tags[:len(each.tags)-1] {
			whole := spanOf(file, lineStart(data, tag.Start), lineStart(data, last.Start))
			if arm == 0 {
				whole.End = lineEnd(data, last.End)
			}
			var edits []Edit
			for _, span := range slices.Concat(cut, each.tags) {
				edits = append(edits, Edit{Span: span})
			}
			isInside := func(span source.Span) bool { return holds(whole, span) }
			if !slices.ContainsFunc(cut, isInside) || r.isAddedTo(spanOf(file, whole.Start, last.End)) {
				continue
			}
			if rest, err := apply(whole, edits); err == nil && isBlank(rest) {
				cut = append(slices.DeleteFunc(cut, isInside), whole)
				break
			}
		}
	}
	slices.SortFunc(cut, func(a, b source.Span) int { return a.Start - b.Start })
	return cut
}

// cutLines removes whole lines from a file, with a here-document that they leave empty and a blank line too many.
func (r *renderer) cutLines(name string) {
	cut, file := r.cutBlocks(name), r.files[name]
	data := text.Content(file)
	for i := 0; i < len(cut); i++ {
		span := cut[i]
		for ; i+1 < len(cut) && cut[i+1].Start <= span.End+blankPrefix(data[span.End:]) &&
			!r.isAddedTo(spanOf(file, span.End-1, cut[i+1].Start+1)); i++ {
			span.End = max(span.End, cut[i+1].End)
		}
		above, below := lineAt(data, max(span.Start-1, 0)), lineAt(data, span.End)
		opener := heredoc().FindStringSubmatch(above)
		switch {
		case span.Start == 0 || r.isAddedTo(spanOf(file, span.Start-1, span.End+1)):
		case opener != nil && opener[1] == strings.TrimSpace(below) && text.ContainsAny(above, ">>", "tee -a"):
			span.Start, span.End = lineStart(data, span.Start-1), lineEnd(data, span.End)
		case isBlank(above) && (isBlank(below) || strings.TrimSpace(below) == "EOF"):
			span.Start = lineStart(data, span.Start-1)
		}
		r.made = append(r.made, Edit{Span: span})
	}
}

// blankPrefix returns the length of the blank line with which a text starts, or 0.
func blankPrefix(data string) int {
	if at := blankLines().FindStringIndex(data[:lineEnd(data, 0)]); at != nil {
		return at[1]
	}
	return 0
}
