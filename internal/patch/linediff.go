package patch

import (
	"fmt"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// contextLines is the number of unchanged lines on each side of a change.
const contextLines = 3

// Line is one line of a hunk.
type Line struct {
	// Mark is ' ', '-' or '+'.
	Mark byte
	// Before and After are the line's index in each text. In a text that lacks it, they are the next line's.
	Before, After int
}

// Text returns the line with its mark, from the texts that were compared or from redactions of them.
func (l Line) Text(before, after []string) string {
	if l.Mark == '-' {
		return "-" + before[l.Before]
	}
	return string(l.Mark) + after[l.After]
}

// Hunk is a run of changes with its context.
type Hunk []Line

// Header returns the hunk's @@ line.
func (h Hunk) Header() string {
	extent := func(first int, absent byte) string {
		count := 0
		for _, line := range h {
			if line.Mark != absent {
				count++
			}
		}
		return fmt.Sprintf("%d,%d", first+min(count, 1), count)
	}
	return "@@ -" + extent(h[0].Before, '+') + " +" + extent(h[0].After, '-') + " @@"
}

// Hunks returns the hunks of a unified diff.
func Hunks(before, after []string) []Hunk {
	lines := align(before, after)
	var hunks []Hunk
	start, end := 0, 0
	for i, line := range lines {
		if line.Mark == ' ' {
			continue
		}
		if len(hunks) == 0 || i-contextLines > end {
			start, hunks = max(0, i-contextLines), append(hunks, nil)
		}
		end = min(len(lines), i+1+contextLines)
		hunks[len(hunks)-1] = lines[start:end]
	}
	return hunks
}

func align(before, after []string) []Line {
	keptBefore, keptAfter := common(before, after)
	var lines []Line
	for b, a := 0, 0; b < len(before) || a < len(after); {
		switch {
		case b < len(before) && !keptBefore[b]:
			lines, b = append(lines, Line{'-', b, a}), b+1
		case !keptAfter[a]:
			lines, a = append(lines, Line{'+', b, a}), a+1
		default:
			lines, b, a = append(lines, Line{' ', b, a}), b+1, a+1
		}
	}
	return lines
}

// common marks the lines that both texts keep.
func common(before, after []string) (keptBefore, keptAfter []bool) {
	// The search costs the square of the changes, so lines that only one text has stay out of it.
	const firstLetter = 0xE000 // The first rune past the surrogates.
	inBefore, letters := make(map[string]bool, len(before)), map[string]rune{}
	for _, line := range before {
		inBefore[line] = true
	}
	for _, line := range after {
		if inBefore[line] && letters[line] == 0 {
			letters[line] = firstLetter + rune(len(letters))
		}
	}
	spell := func(lines []string) (word []rune, indexes []int) {
		for i, line := range lines {
			if letter := letters[line]; letter != 0 {
				word, indexes = append(word, letter), append(indexes, i)
			}
		}
		return word, indexes
	}
	wordBefore, restBefore := spell(before)
	wordAfter, restAfter := spell(after)

	keptBefore, keptAfter = make([]bool, len(before)), make([]bool, len(after))
	differ := diffmatchpatch.New()
	differ.DiffTimeout = 0 // A deadline would make the result depend on the machine's load.
	for _, run := range differ.DiffMainRunes(wordBefore, wordAfter, false) {
		for range run.Text {
			if run.Type != diffmatchpatch.DiffInsert {
				keptBefore[restBefore[0]], restBefore = run.Type == diffmatchpatch.DiffEqual, restBefore[1:]
			}
			if run.Type != diffmatchpatch.DiffDelete {
				keptAfter[restAfter[0]], restAfter = run.Type == diffmatchpatch.DiffEqual, restAfter[1:]
			}
		}
	}
	return keptBefore, keptAfter
}

// Change replaces the lines from Start up to End with others.
type Change struct {
	Start, End int
	Lines      []string
}

// Changes returns the runs of lines that differ between two texts.
func Changes(before, after []string) []Change {
	var changes []Change
	inRun := false
	for _, line := range align(before, after) {
		if line.Mark != ' ' && !inRun {
			changes = append(changes, Change{Start: line.Before, End: line.Before})
		}
		inRun = line.Mark != ' '
		switch line.Mark {
		case '-':
			changes[len(changes)-1].End++
		case '+':
			changes[len(changes)-1].Lines = append(changes[len(changes)-1].Lines, after[line.After])
		}
	}
	return changes
}
