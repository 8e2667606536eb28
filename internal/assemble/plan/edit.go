package plan

import (
	"slices"
	"strings"

	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// maxRecords bounds the edits, and the overwrites, that one node remembers.
const maxRecords = 1000

// Edit is a search that a step made in order to change a text, such as one command of a sed script.
type Edit struct {
	// At is the pattern in the recipe. It identifies the edit on every release.
	At source.Span
	// Pattern is what the step looked for, as the recipe spells it.
	Pattern string
	// Path is the node path that received the result.
	Path string
	// Saw is the whole text that was searched.
	Saw text.Text
	// Matches is empty if the search found nothing.
	Matches []Match
	// Writes is the replacement or the added text as the recipe spells it, and empty for a deletion.
	Writes text.Text
	// Fallback says that the step wrote its text although nothing matched, as lineinfile does at the end of a file.
	Fallback bool
	// Assumed says that Saw starts from a guess at what the base image holds. Record sets it.
	Assumed bool
}

// Match is a place that an Edit found.
type Match struct {
	// Line is the number of the line in Saw, from 1.
	Line int
	// Before is that line as the edit met it, and After what the edit made of it, without line endings.
	// After is empty if the line was deleted, and equal to Before if the line was only an anchor.
	Before, After string
	// Start and End are the matched bytes of Before.
	Start, End int
}

// Overwrite is a step that replaced a file that an earlier step had written. New may be made from
// Old, as when a file is edited by way of a copy.
type Overwrite struct {
	Path string
	By   source.Span
	Old  File
	New  text.Text
	// Guessed says that a guess at a condition lies between the two steps, so that they may exclude each other.
	Guessed bool
	// Loaded says that containerd was started between them.
	Loaded bool
}

func (n *Machine) noteOverwrite(nodePath string, file File) {
	old := n.written[nodePath]
	if len(old.Text) == 0 || old.Shipped || file.Unknown != "" || len(n.Overwrites) == maxRecords || !n.affectsConfig(nodePath) {
		return
	}
	n.Overwrites = append(n.Overwrites, Overwrite{
		Path: nodePath, By: file.By.Origin(), Old: old, New: file.Text,
		Guessed: slices.ContainsFunc(n.asked[old.questions:], func(choice Choice) bool { return choice.Guess }),
		Loaded:  n.Restarts > old.restarts,
	})
}

// Record remembers an edit, whether it matched or not. Leave out one whose pattern is not known.
func (n *Machine) Record(edit Edit) {
	if len(n.Edits) < maxRecords && !n.missesOnBareStart(edit) {
		edit.At, edit.Path = edit.At.Origin(), clean(edit.Path)
		edit.Assumed = edit.Assumed || n.written[edit.Path].Assumed || n.isAssumed(edit.Saw)
		n.Edits = append(n.Edits, edit)
	}
}

// missesOnBareStart reports whether an edit of one value finds nothing because the root config is guessed to be bare.
// The variant then has no say on that line: an edit that either does nothing or writes a fault is a fault.
func (n *Machine) missesOnBareStart(edit Edit) bool {
	writes := edit.Writes.String()
	// A string may name what only the real file defines, such as a snapshotter, unless its key is misspelled.
	key, _, hasKey := strings.Cut(writes, "=")
	isRenamed := hasKey && !strings.Contains(key, `\`) && !strings.Contains(edit.Pattern, strings.TrimSpace(key))
	setsOneValue := strings.Contains(edit.Pattern, "=") && (isRenamed || !strings.ContainsAny(writes, `"'`))
	addsLines := strings.Contains(writes, "\n") || strings.Contains(writes, `\n`)
	return n.changed[startKey] > 0 && len(edit.Matches) == 0 && !edit.Fallback && setsOneValue && !addsLines
}

// Change edits a file in place. It calls change with the text that Open gives, and does nothing if
// the file is absent. An unknown file stays unknown.
func (n *Machine) Change(nodePath string, by source.Span, change func(text.Text) text.Text) {
	file := n.Open(nodePath, by)
	if file.Removed {
		return
	}
	if file.Unknown == "" {
		file.Text, file.By, file.Shipped = change(file.Text), by, false
	}
	n.put(nodePath, file)
}
