package rewrite

import (
	"math/big"
	"slices"
	"strconv"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/internal/syntax/tomledit"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// Key is a path through a config's tables.
type Key = tomldoc.Key

// Editor joins the edits that are planned for the files of many nodes into edits of the sources that they share.
//
// A statement of the source occurs in many documents: one for each variant of each node, and again in each turn of a
// loop. The editor first takes them all in, and then decides once for each statement. A header follows most of its
// pairs. A pair that no longer fits under it moves, inside a copy of its conditions, to a table that all its
// documents have.
type Editor struct {
	// Usual returns the table to which most keys of a table go. It may be nil.
	Usual func(table Key) Key

	*sheet
	documents  []*document
	statements []*statement
	byLine     map[*line]*statement
	sections   []*section
	// printers are the placeholders and includes that have printed a statement.
	printers map[position]bool
	splices  []source.Span
	unplaced []Setting
}

// Draft is a file of a node, and the edits that are planned for it.
type Draft struct {
	File *source.File
	Plan *tomledit.File
}

// Setting is a value for a key in a node's file.
type Setting struct {
	File *source.File
	Key  Key
	Data any
}

// document is a node's file in one variant.
type document struct {
	Draft

	index       int
	occurrences []*occurrence
	// others are the node's files, by their plans.
	others map[*tomledit.File]*document
	// isEarlier marks a text that a later step edits, to which nothing is to be added.
	isEarlier bool
	// tables has the sections, and values the values, by the keys that they are to have.
	tables map[string]*section
	values map[string]value
}

type value struct {
	in   *occurrence
	node *tomldoc.Node
}

// statement is a header or a pair of the source.
type statement struct {
	// line is nil if no one place of the repository spells the statement.
	line        *line
	occurrences []*occurrence
	documents   big.Int
}

// occurrence is a statement in one document.
type occurrence struct {
	tomldoc.Statement

	source *statement
	in     *document
	// header is the one above a pair, and nil at the top of the file. pairs are those below a header.
	header *occurrence
	pairs  []*occurrence
	// to is the key that it is to have, in the document into. If that is nil it goes away, or with a note
	// becomes a comment.
	to   Key
	into *document
	note string
	// isReplaced marks a pair that a sed or the like has put in the place of another.
	isReplaced bool
}

// NewEditor returns an editor. Some nodes may have been made from altered copies of the given files, with the
// same offsets.
func NewEditor(originals ...*source.File) *Editor {
	e := &Editor{sheet: newSheet(), byLine: map[*line]*statement{}, printers: map[position]bool{}}
	for _, file := range originals {
		e.open(file)
	}
	return e
}

// Add takes in the files of one node, and the steps that have edited them. It fails if one with a plan is not TOML.
func (e *Editor) Add(drafts []Draft, steps []plan.Edit) error {
	others := map[*tomledit.File]*document{}
	var added []*document
	for _, draft := range drafts {
		d, err := e.read(draft, steps)
		if err != nil && draft.Plan.HasEdits() {
			return err
		}
		if err != nil {
			continue
		}
		d.others, others[draft.Plan], added = others, d, append(added, d)
		if !slices.ContainsFunc(d.occurrences, func(o *occurrence) bool { return o.isReplaced }) {
			continue
		}
		// The lines that were replaced must get the new names too.
		for _, step := range steps {
			if step.Path != draft.File.Path || !replaces(step) {
				continue
			}
			if earlier, err := e.read(Draft{tomldoc.Fit(step.Saw).File(draft.File.Name), draft.Plan}, steps); err == nil {
				earlier.isEarlier, added = true, append(added, earlier)
				earlier.others = map[*tomledit.File]*document{draft.Plan: earlier}
			}
		}
	}
	for _, d := range added {
		for _, o := range d.occurrences {
			if err := e.route(o); err != nil {
				return err
			}
		}
	}
	return nil
}

func replaces(step plan.Edit) bool {
	return !strings.Contains(step.Writes.String(), "[plugins") &&
		slices.ContainsFunc(step.Matches, func(match plan.Match) bool { return match.After != match.Before })
}

func (e *Editor) read(draft Draft, steps []plan.Edit) (*document, error) {
	outline, err := tomldoc.Outline(draft.File)
	if err != nil {
		return nil, err
	}
	d := &document{Draft: draft, index: len(e.documents), tables: map[string]*section{}, values: map[string]value{}}
	e.documents = append(e.documents, d)
	var header *occurrence
	var previous *line
	for _, each := range outline.Statements {
		o := &occurrence{Statement: each, in: d}
		l := e.locate(each.Span, anchorOf(each))
		l.follow(previous)
		previous = l
		e.attach(o, l)
		if each.IsHeader {
			header = o
		} else if o.header = header; header != nil {
			header.pairs = append(header.pairs, o)
		}
		o.isReplaced = !each.IsHeader && l != nil && slices.ContainsFunc(steps, func(step plan.Edit) bool {
			return slices.ContainsFunc(step.Writes, func(piece text.Piece) bool { return holds(piece.Span, l.view.home.Span) }) &&
				replaces(step)
		})
		d.occurrences = append(d.occurrences, o)
	}
	return d, nil
}

// anchorOf returns the offset of the byte that says where a statement is written: its bracket or its equals sign.
func anchorOf(each tomldoc.Statement) int {
	if each.IsHeader {
		return each.Span.Start
	}
	end := each.Names[len(each.Names)-1].End
	return end + max(strings.IndexByte(text.Content(each.Span.File)[end:], '='), 0)
}

func (e *Editor) attach(o *occurrence, l *line) {
	o.source = e.byLine[l]
	if o.source == nil {
		o.source = &statement{line: l}
		e.statements = append(e.statements, o.source)
	}
	if l != nil {
		e.byLine[l] = o.source
		if via := text.Of(o.Span)[0].Via; !via.IsZero() {
			e.printers[positionOf(via)] = true
		}
	}
	o.source.occurrences = append(o.source.occurrences, o)
	o.source.documents.SetBit(&o.source.documents, o.in.index, 1)
}

// route looks up where a statement goes. An inline table goes where its members do.
func (e *Editor) route(o *occurrence) error {
	if o.in.isEarlier && o.source.line == nil { // The new release prints that line in its own way.
		o.to, o.into = o.Key, o.in
		return nil
	}
	into, to, note := o.in.Plan.Route(o.Key)
	members := leavesOf(o.Node, nil)
	if o.IsHeader || len(members) == 0 {
		members = nil
	} else {
		into, to, note = o.in.Plan.Route(o.Key.Child(members[0].key...))
		to = to[:max(len(to)-len(members[0].key), 0)]
	}
	o.to, o.into, o.note = to, o.in.others[into], note
	for _, member := range members {
		memberInto, memberTo, _ := o.in.Plan.Route(o.Key.Child(member.key...))
		if into == nil && memberInto == nil {
			continue
		}
		if memberInto != into || len(memberTo) == 0 ||
			!slices.Equal(memberTo[:len(memberTo)-1], to.Child(member.key[:len(member.key)-1]...)) {
			return RefusalError("the inline table at " + o.Span.String() + " would have to be taken apart")
		}
		if err := e.rename(o, []source.Span{member.NameSpan}, Key{member.Name}, Key{memberTo.Last()}); err != nil {
			return err
		}
		o.into.addValue(memberTo, value{o, member.Value})
	}
	if !o.IsHeader && o.into != nil {
		o.into.addValue(o.to, value{o, o.Node})
	}
	return nil
}

func (d *document) addValue(key Key, found value) {
	d.values[key.String()] = found
	for i, item := range found.node.Items {
		d.addValue(key.Child(strconv.Itoa(i)), value{found.in, item})
	}
}

// leaf is a value inside an inline table.
type leaf struct {
	*tomldoc.Entry

	key Key
}

func leavesOf(node *tomldoc.Node, above Key) []leaf {
	var leaves []leaf
	for _, entry := range node.Entries {
		if len(entry.Value.Entries) == 0 {
			leaves = append(leaves, leaf{entry, above.Child(entry.Name)})
		}
		leaves = append(leaves, leavesOf(entry.Value, above.Child(entry.Name))...)
	}
	return leaves
}

// view returns the statement's text as its own place spells it.
func (o *occurrence) view() view {
	return viewOf(text.Of(o.Span), anchorOf(o.Statement)-o.Span.Start)
}

// names returns the parts of a key that a statement like this one spells: not the indexes of arrays of tables.
func (o *occurrence) names(key Key) Key {
	if !o.IsHeader {
		return key[max(len(key)-len(o.Names), 0):]
	}
	return slices.DeleteFunc(slices.Clone(key), func(name string) bool {
		_, err := strconv.Atoi(name)
		return err == nil && len(o.Names) < len(o.Key)
	})
}

func (o *occurrence) changes() bool { return o.into != o.in || !slices.Equal(o.to, o.Key) }

// hasOwnKey reports whether the pair's name is written where the pair is, and so is the same each time.
func (o *occurrence) hasOwnKey() bool {
	v := o.view()
	return o.source.line != nil && v.isHome(v.piece(o.Names[len(o.Names)-1].End-1-o.Span.Start))
}

// Edits returns the edits of the repository, among them some new steps around which it must work. The settings
// that it returns are for text that no file there holds.
func (e *Editor) Edits(steps []Edit) ([]Edit, []Setting, error) {
	e.findSplices()
	for _, step := range []func() error{e.assignTables, e.placePairs, e.setValues} {
		if err := step(); err != nil {
			return nil, nil, err
		}
	}
	for _, each := range e.sections {
		each.attach()
	}
	edits, err := e.render(steps)
	return edits, e.unplaced, err
}
