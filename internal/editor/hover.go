package editor

import (
	"slices"

	"ctrdlint/internal/inspect"
	"ctrdlint/internal/reference"
	"ctrdlint/internal/show"
	"ctrdlint/internal/text"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

// mostStates bounds the values that a hover lists.
const mostStates = 6

// Hover is what there is to say of a line.
type Hover struct {
	// Card is the entry of the line's key or table, or nil.
	Card *reference.Card `json:"card"`
	// States say what becomes of the line, once for all the nodes that agree.
	States []State `json:"states"`
}

// State is what becomes of a line on some nodes.
type State struct {
	// Where names the targets, their release and the variant's condition.
	Where string `json:"where"`
	Key   string `json:"key"`
	Fate  string `json:"fate"`
	Value string `json:"value"`
}

// use is a write that a line makes on one node.
type use struct {
	node  Node
	write *merge.Write
	inspect.Written
}

// Hover describes the line at a cursor, and reports false if there is nothing to say.
func (a *Analysis) Hover(cursor source.Span) (Hover, bool) {
	var hover Hover
	uses, rel := a.usesOf(cursor), a.releaseOf(cursor.File.Name)
	var states []State
	targets := map[State][]string{}
	for _, each := range uses {
		state := State{"containerd " + each.node.View.Result.Release.String(), each.Key.Last(), each.Fate, each.Value}
		if when := each.node.Variant.When(); when != "" {
			state.Where += ", when " + when
		}
		if targets[state] == nil {
			states = append(states, state)
		}
		if !slices.Contains(targets[state], each.node.Target.Name) {
			targets[state] = append(targets[state], each.node.Target.Name)
		}
	}
	for _, state := range states[:min(len(states), mostStates)] {
		if len(a.Nodes()) > 1 {
			state.Where = show.ListUpTo(targets[state], 3) + ", " + state.Where
		}
		state.Where, state.Key = a.Printer.Line(state.Where), a.Printer.Line(state.Key)
		hover.States = append(hover.States, state)
	}
	entry := a.entryOnLine(cursor)
	if len(uses) > 0 {
		if meant := reference.Lookup(reference.Config, uses[0].Key); meant != nil {
			entry = meant
		}
	}
	if entry != nil {
		hover.Card = new(entry.Card(rel))
	}
	return hover, entry != nil || len(uses) > 0
}

// entryOnLine returns the entry of the key or header that stands on the cursor's line, or nil.
func (a *Analysis) entryOnLine(cursor source.Span) *reference.Entry {
	around, ok := a.surroundingsOf(cursor)
	line := cursor.File.Line(cursor.Line()).Text()
	if header, isHeader := headerOf(line); isHeader && header[0] == "host" {
		return reference.Lookup(reference.Hosts, header)
	} else if isHeader && ok {
		return reference.Lookup(around.file, header)
	}
	if key, isPair := keyOf(line); isPair && ok {
		return reference.Lookup(around.file, around.table.Child(key...))
	}
	return nil
}

// Definitions returns the lines that give the node its value for the key at a cursor: for a lost value those that
// win, and for one that a variable supplies, the variable's definition.
func (a *Analysis) Definitions(cursor source.Span) []source.Span {
	var spans []source.Span
	for _, each := range a.usesOf(cursor) {
		span := stored(each.Source)
		isSame := func(other source.Span) bool { return other.String() == span.String() }
		if !span.IsZero() && !isSame(cursor) && !slices.ContainsFunc(spans, isSame) {
			spans = append(spans, span)
		}
	}
	return spans
}

// usesOf returns the writes that the cursor's line takes part in. A line that a main variant lacks, as under a
// condition that is off, is looked for in the target's other variants.
func (a *Analysis) usesOf(cursor source.Span) []use {
	nodes := a.Nodes()
	around, isInTOML := a.surroundingsOf(cursor)
	_, setsKey := keyOf(cursor.File.Line(cursor.Line()).Text())
	mayWrite := setsKey && isInTOML && around.file == reference.Config
	a.lock.Lock()
	defer a.lock.Unlock()
	var uses []use
	for _, node := range nodes {
		own := node.usesOf(cursor)
		if len(own) == 0 && mayWrite && isMadeFrom(node.Variant, cursor.File.Name) {
			for _, variant := range node.Target.Variants(newestOf(node.Target))[1:] {
				if own = a.simulate(node.Target, variant).usesOf(cursor); len(own) > 0 {
					break
				}
			}
		}
		uses = append(uses, own...)
	}
	return uses
}

// usesOf returns the writes that have text from the cursor's line. Of several on one line, as in an inline table,
// those under the cursor are meant.
func (n Node) usesOf(cursor source.Span) []use {
	if n.View.Result == nil {
		return nil
	}
	line := cursor.File.Line(cursor.Line())
	var onLine, under []use
	for _, write := range n.View.Result.Writes {
		pieces := text.Of(write.Span)
		touches := func(at source.Span) bool {
			return slices.ContainsFunc(pieces, func(piece text.Piece) bool { return meets(piece.Span, at) || meets(piece.Via, at) })
		}
		if pieces.IsBuiltin() || !touches(line) {
			continue
		}
		found := use{n, write, n.View.Written(write)}
		if onLine = append(onLine, found); touches(cursor) {
			under = append(under, found)
		}
	}
	if len(under) > 0 {
		return under
	}
	return onLine
}

func meets(a, b source.Span) bool {
	return !a.IsZero() && a.File.Name == b.File.Name && a.Start <= b.End && b.Start <= a.End
}
