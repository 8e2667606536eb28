package fix

import (
	"cmp"
	"slices"
	"strings"

	"ctrdlint/internal/patch"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// writeBack turns the edits of a node's files into edits of the repository's, by name. Those of an
// assembled file go to the literal text that it is made of. Whether they have the same effect there,
// for all the quoting and the later steps, is for the proof to say.
func writeBack(made []edited) (map[string]edited, error) {
	files := map[string]edited{}
	w := &writer{values: map[string]line{}}
	var assembled []edited
	for _, file := range made {
		pieces := text.OfFile(file.File)
		switch {
		case file.Assembly == nil:
			files[file.Name] = file
		case isCopy(pieces):
			files[pieces[0].Span.File.Name] = edited{pieces[0].Span.File, file.after}
		default:
			assembled = append(assembled, file)
			w.survey(file)
		}
	}
	for _, file := range assembled {
		if err := w.file(file); err != nil {
			return nil, err
		}
	}
	return files, applyEdits(files, w.edits)
}

// isCopy reports whether a text is one whole file of the repository.
func isCopy(pieces text.Text) bool {
	return len(pieces) == 1 && pieces[0].Kind == text.Literal && pieces[0].Via.IsZero() &&
		len(pieces[0].Data) == len(pieces[0].Span.File.Data)
}

// writer gathers the edits that give assembled files a new text.
type writer struct {
	edits []Edit
	// values has the lines whose value is not literal, by their text and by that value.
	// names has such parts of keys and headers.
	values map[string]line
	names  []string
}

// survey notes what an assembled file takes from variables, which no new line may spell out.
func (w *writer) survey(file edited) {
	before, after := linesOf(file)
	for _, change := range patch.Changes(textsOfLines(before), after) {
		for _, gone := range before[change.Start:change.End] {
			key, value := cutPair(gone.text)
			if value != "" && !gone.isLiteral(len(key), len(gone.text)) {
				w.values[value], w.values[strings.TrimSpace(gone.text)] = gone, gone
			}
		}
	}
	for _, each := range before {
		key, _ := cutPair(each.text)
		for _, piece := range each.pieces.Slice(0, len(key)) {
			if name := strings.TrimSpace(piece.Data); name != "" && piece.Kind != text.Builtin && !each.owns(piece) {
				w.names = append(w.names, name)
			}
		}
	}
}

func (w *writer) file(file edited) error {
	before, after := linesOf(file)
	for _, change := range patch.Changes(textsOfLines(before), after) {
		at := change.Start
		for _, added := range change.Lines {
			// A line is changed in place if one like it goes away here.
			skipped := slices.IndexFunc(before[at:change.End], func(gone line) bool {
				return isAlike(gone.text, added)
			})
			if skipped < 0 {
				if err := w.insert(before, at, added); err != nil {
					return err
				}
				continue
			}
			if err := cmp.Or(w.remove(before[at:at+skipped]), w.replace(before[at+skipped], added)); err != nil {
				return err
			}
			at += skipped + 1
		}
		if err := w.remove(before[at:change.End]); err != nil {
			return err
		}
	}
	return nil
}

// isAlike reports whether two lines are both headers, or pairs with the same key or value.
func isAlike(a, b string) bool {
	keyA, valueA := cutPair(a)
	keyB, valueB := cutPair(b)
	if valueA == "" || valueB == "" {
		return isHeader(a) && isHeader(b) || strings.TrimSpace(a) == strings.TrimSpace(b)
	}
	return valueA == valueB || strings.TrimSpace(keyA) == strings.TrimSpace(keyB)
}

// replace changes the part of a line that differs.
func (w *writer) replace(old line, added string) error {
	was, is := strings.TrimRight(old.text, "\r\n"), strings.TrimRight(added, "\r\n")
	if was == is {
		return nil
	}
	start, end := differingWords(was, is)
	// A change anywhere in a value changes what a variable in it means.
	key, value := cutPair(was)
	touchesValue := value != "" && end > len(key)
	if touchesValue && !old.isLiteral(len(key), len(was)) {
		return notLiteral(old.pieces.Slice(len(key), len(was)))
	}
	pieces := old.pieces.Slice(start, end)
	if len(pieces) == 0 || !old.isLiteral(start, end) || !isOneRun(pieces) {
		return notLiteral(slices.Concat(pieces, old.pieces))
	}
	span := pieces[0].Span
	span.End = pieces[len(pieces)-1].Span.End
	w.edits = append(w.edits, Edit{span, is[start : len(is)-(len(was)-end)]})
	return nil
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

func (w *writer) remove(lines []line) error {
	for _, gone := range lines {
		if !gone.outer.IsZero() {
			w.edits = append(w.edits, Edit{Span: gone.outer})
		} else if strings.TrimSpace(gone.text) != "" {
			return notOwnLine(gone)
		}
	}
	return nil
}

// insert adds a line above that at an index, beside a neighbour that has a line of its own in the source.
func (w *writer) insert(lines []line, at int, added string) error {
	if len(lines) == 0 {
		return refusal("the file has no text to add to")
	}
	anchor := lines[max(at-1, 0)]
	span := source.Span{File: anchor.outer.File, Start: anchor.outer.End, End: anchor.outer.End}
	if at < len(lines) && (at == 0 || span.IsZero()) {
		anchor = lines[at]
		span = source.Span{File: anchor.outer.File, Start: anchor.outer.Start, End: anchor.outer.Start}
	}
	if span.IsZero() {
		return notOwnLine(anchor)
	}
	added, err := w.spell(strings.TrimRight(added, "\r\n"))
	if err != nil {
		return err
	}
	if added != "" {
		added = anchor.margin() + added
	}
	if span.Start > 0 && span.File.Data[span.Start-1] != '\n' { // The source has no last line ending.
		w.edits = append(w.edits, Edit{span, anchor.newline() + added})
	} else {
		w.edits = append(w.edits, Edit{span, added + anchor.newline()})
	}
	return nil
}

// spell returns a new line as the source would have it. A value that moves takes its placeholder along.
func (w *writer) spell(added string) (string, error) {
	key, value := cutPair(added)
	if at := slices.IndexFunc(w.names, func(name string) bool { return hasWord(key, name) }); at >= 0 {
		return "", refusal("a new line would have to spell out " + w.names[at] + ", which a variable supplies")
	}
	from, isPlaceholder := w.values[strings.TrimSpace(added)]
	if !isPlaceholder {
		from, isPlaceholder = w.values[value]
	}
	if !isPlaceholder {
		return added, nil
	}
	oldKey, _ := cutPair(from.text)
	if from.outer.IsZero() || !from.isLiteral(0, len(oldKey)) {
		return "", notOwnLine(from)
	}
	_, spelling := cutPair(from.outer.Text())
	return key + " " + spelling, nil
}

// hasWord reports whether a key or header holds a name, as a whole part of it or within quotes.
func hasWord(key, name string) bool {
	separated := strings.NewReplacer(`"`, ".", "'", ".", "[", ".", "]", ".", "=", ".", " ", ".", "/", ".", ":", ".")
	return strings.Contains(separated.Replace("."+key+"."), separated.Replace("."+name+"."))
}

func notLiteral(pieces text.Text) error {
	for _, piece := range pieces {
		if piece.Kind == text.Builtin {
			return refusal("the text to change is generated, and in no file of the repository")
		}
		if piece.Kind != text.Literal || !piece.Via.IsZero() {
			return refusal("the text to change is not literal, but comes from " + piece.Span.String())
		}
	}
	return refusal("the text to change is put together at " + pieces.Origin().String())
}

func notOwnLine(at line) error {
	if slices.ContainsFunc(at.pieces, func(piece text.Piece) bool { return piece.Kind == text.Builtin }) {
		return notLiteral(at.pieces)
	}
	return refusal("a line would have to come or go at " + at.pieces.Origin().String() + ", which is not plain text")
}

// applyEdits adds the edited files to some. A loop repeats an edit, which counts once.
func applyEdits(files map[string]edited, edits []Edit) error {
	byName := map[string][]Edit{}
	for _, edit := range edits {
		byName[edit.Span.File.Name] = append(byName[edit.Span.File.Name], edit)
	}
	for name, own := range byName {
		slices.SortStableFunc(own, func(a, b Edit) int {
			return cmp.Or(cmp.Compare(a.Span.Start, b.Span.Start), cmp.Compare(a.Span.End, b.Span.End))
		})
		file, done, seen := own[0].Span.File, 0, map[Edit]bool{}
		after := []byte{}
		for _, edit := range own {
			isBlankLine := edit.Span.Start == edit.Span.End && strings.TrimSpace(edit.Text) == ""
			if seen[edit] && !isBlankLine {
				continue
			}
			if edit.Span.Start < done || files[name].File != nil {
				return refusal(edit.Span.String() + " would need two different changes")
			}
			seen[edit] = true
			after = append(append(after, file.Data[done:edit.Span.Start]...), edit.Text...)
			done = edit.Span.End
		}
		files[name] = edited{file, append(after, file.Data[done:]...)}
	}
	return nil
}
