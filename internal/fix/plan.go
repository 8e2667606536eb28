package fix

import (
	"errors"
	"maps"
	"slices"
	"strconv"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/syntax/tomledit"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

// plan is a list of edits, and of the effects that they are meant to have.
type plan struct {
	steps []step
	// texts are files that get a whole new content.
	texts []edited
	// transfers say between which files text or values pass.
	transfers []transfer
	intent    intent
	// summary says in a few words what the edits do.
	summary string
	// rewritesTree is set on edits that serve every finding of their rule, so that a patch needs them once.
	rewritesTree bool
}

// step is one edit of a file. into is the same file unless something moves to another.
type step struct {
	file, into *source.File
	edit       func(file, into *tomledit.File)
}

// intent names, by their newest names, the settings that a patch may change.
type intent struct {
	// gains may get a written value; losses may lose theirs.
	gains, losses map[string]bool
	// revives is set if any written value may start to count, as when a file does.
	revives bool
}

func newPlan() *plan {
	return &plan{intent: intent{gains: map[string]bool{}, losses: map[string]bool{}}}
}

func settingID(key merge.Key) string { return keys.Newest(key).String() }

func (i *intent) add(other intent) {
	maps.Copy(i.gains, other.gains)
	maps.Copy(i.losses, other.losses)
	i.revives = i.revives || other.revives
}

func (p *plan) add(other *plan) {
	p.steps, p.texts = append(p.steps, other.steps...), append(p.texts, other.texts...)
	p.transfers = append(p.transfers, other.transfers...)
	p.intent.add(other.intent)
	p.rewritesTree = p.rewritesTree || other.rewritesTree
}

func (p *plan) edit(file *source.File, edit func(*tomledit.File)) {
	p.steps = append(p.steps, step{file, file, func(file, _ *tomledit.File) { edit(file) }})
}

func (p *plan) set(file *source.File, key merge.Key, data any) {
	p.intent.gains[settingID(key)] = true
	p.edit(file, func(file *tomledit.File) { file.Set(key, data) })
}

// setItem changes one item of a written list.
func (p *plan) setItem(write *merge.Write, index int, data any) {
	p.intent.gains[settingID(write.Moved)] = true
	p.set(write.Span.File, write.Key.Child(strconv.Itoa(index)), data)
}

func (p *plan) remove(write *merge.Write) {
	p.intent.losses[settingID(write.Moved)] = true
	p.edit(write.Span.File, func(file *tomledit.File) { file.Remove(write.Key) })
}

// move gives a write another key, and perhaps another file.
func (p *plan) move(write *merge.Write, into *source.File, to merge.Key) {
	p.intent.gains[settingID(to)] = true
	edit := func(file, into *tomledit.File) { file.Move(write.Key, into, to) }
	p.steps = append(p.steps, step{write.Span.File, into, edit})
	p.takes(write.Span.File, into)
}

// takes records that text or a value passes from one file to another.
func (p *plan) takes(from, into *source.File) {
	if from != into && into != nil {
		p.transfers = append(p.transfers, transfer{from, into})
	}
}

// rename gives a write another key in its own file.
func (p *plan) rename(write *merge.Write, to merge.Key) {
	if !slices.Equal(write.Key, to) {
		p.move(write, write.Span.File, to)
	}
}

// touched returns the files that the plan changes.
func (p *plan) touched() []*source.File {
	var files []*source.File
	for _, each := range p.steps {
		files = append(files, each.file, each.into)
	}
	for _, text := range p.texts {
		files = append(files, text.File)
	}
	return slices.Compact(files)
}

// apply returns the files that the plan changes, by name.
func (p *plan) apply() (map[string]edited, error) {
	var sources []*source.File
	var editors []*tomledit.File
	byName := map[string]*tomledit.File{}
	for _, each := range p.steps {
		for _, file := range []*source.File{each.file, each.into} {
			if byName[file.Name] != nil {
				continue
			}
			editor, err := tomledit.Open(file)
			if err != nil {
				return nil, err
			}
			byName[file.Name], sources, editors = editor, append(sources, file), append(editors, editor)
		}
		each.edit(byName[each.file.Name], byName[each.into.Name])
	}
	contents, err := tomledit.Apply(editors...)
	if err != nil {
		return nil, err
	}
	files := map[string]edited{}
	for i, file := range sources {
		files[file.Name] = edited{file, append([]byte{}, contents[i]...)}
	}
	for _, text := range p.texts {
		if other, ok := files[text.Name]; ok && !slices.Equal(other.after, text.after) {
			return nil, errors.New(text.Name + " would need two different changes")
		}
		files[text.Name] = text
	}
	return files, nil
}
