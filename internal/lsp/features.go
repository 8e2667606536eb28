package lsp

import (
	"context"
	"fmt"
	"strings"

	"github.com/sourcegraph/jsonrpc2"

	"ctrdlint/internal/editor"
	"ctrdlint/internal/show"
	"ctrdlint/merge/source"
)

// maxTitle is the length at which the title of a quick fix is cut.
const maxTitle = 100

// question is a request about a place in a document, with the project's state as it came in.
type question struct {
	project *project
	round   *round
	latest  *editor.Analysis
	// cursor is the request's position, and selection its range.
	cursor, selection source.Span
}

func features() map[string]func(context.Context, question) (any, error) {
	return map[string]func(context.Context, question) (any, error){
		"textDocument/hover":      afterCheck(question.hover),
		"textDocument/definition": afterCheck(question.definitions),
		"textDocument/codeAction": afterCheck(question.fixes),
		// Completion cannot wait for a check, and needs no more of one than the file's release.
		"textDocument/completion": func(ctx context.Context, q question) (any, error) {
			if q.latest.Result == nil {
				return afterCheck(question.completions)(ctx, q)
			}
			return q.completions(q.latest), nil
		},
	}
}

func (p *project) question(params documentParams) question {
	p.lock.Lock()
	defer p.lock.Unlock()
	file := p.documents[params.Document.URI].File
	selection := editor.At(file, params.Range.Start)
	selection.End = max(selection.End, editor.At(file, params.Range.End).End)
	return question{p, p.round, p.latest, editor.At(file, params.Position), selection}
}

// afterCheck returns a feature that answers from the check of the very text that it is asked about.
func afterCheck(feature func(question, *editor.Analysis) any) func(context.Context, question) (any, error) {
	return func(ctx context.Context, q question) (any, error) {
		for {
			q.round.hurry()
			select {
			case <-ctx.Done():
				return nil, &jsonrpc2.Error{Code: codeCancelled, Message: "the request was cancelled"}
			case <-q.round.done:
			}
			if q.round.analysis != nil {
				return feature(q, q.round.analysis), nil
			}
			// A later round serves as well if it has the same text, as after a save.
			if q.round = q.project.after(q.round); q.round == nil || q.round.documents[q.cursor.File.Name].File != q.cursor.File {
				return nil, &jsonrpc2.Error{Code: codeContentModified, Message: "the document has changed"}
			}
		}
	}
}

// after returns the round that has replaced one, or nil if the server has stopped.
func (p *project) after(old *round) *round {
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.round == old {
		return nil
	}
	return p.round
}

func (q question) hover(analysis *editor.Analysis) any {
	found, ok := analysis.Hover(q.cursor)
	if !ok {
		return nil
	}
	var parts []string
	if found.Card != nil {
		parts = append(parts, show.Code(found.Card.Name), show.Prose(found.Card.Meaning))
	}
	for _, state := range found.States {
		parts = append(parts, fmt.Sprintf("On %s:\n- this line: %s\n- the node's %s: %s",
			show.Prose(state.Where), show.Prose(state.Fate), show.Code(state.Key), show.Prose(state.Value)))
	}
	if found.Card != nil {
		var facts []string
		for _, fact := range found.Card.Facts {
			// The defaults of other releases would crowd out the rest.
			if fact.Label != "" && fact.Label != "file" {
				facts = append(facts, "- "+fact.Label+": "+show.Prose(fact.Text))
			}
		}
		parts = append(parts, "---", strings.Join(facts, "\n"))
	}
	return hover{markup{"markdown", strings.Join(parts, "\n\n")}}
}

func (q question) definitions(analysis *editor.Analysis) any {
	locations := []location{}
	for _, span := range analysis.Definitions(q.cursor) {
		locations = append(locations, q.project.locationOf(q.round, span))
	}
	return locations
}

func (q question) completions(analysis *editor.Analysis) any {
	items := []completionItem{}
	for _, each := range analysis.Complete(q.cursor) {
		item := completionItem{
			Label: each.Label, Kind: kindValue, Detail: each.Detail, Documentation: each.Meaning,
			Edit: textEdit{editor.RangeOf(each.Replaces), each.Text},
		}
		if each.Detail != "" {
			item.Kind = kindProperty
		}
		if each.IsDeprecated {
			item.Tags = []int{tagDeprecated}
		}
		items = append(items, item)
	}
	return items
}

func (q question) fixes(analysis *editor.Analysis) any {
	actions := []codeAction{}
	for _, fix := range analysis.Fixes(q.selection) {
		action := codeAction{Title: show.Cut("Fix: "+fix.Diagnostic.Message, maxTitle), Kind: "quickfix", IsPreferred: true}
		if at := fix.Diagnostic.Span; !at.IsZero() && at.File.Name == q.selection.File.Name {
			action.Diagnostics = []diagnostic{q.project.diagnosticOf(q.round, fix.Diagnostic)}
		}
		action.Edit.Changes = map[string][]textEdit{}
		for _, edit := range fix.Edits {
			at := q.project.locationOf(q.round, edit.Span)
			action.Edit.Changes[at.URI] = append(action.Edit.Changes[at.URI], textEdit{at.Range, edit.Text})
		}
		actions = append(actions, action)
	}
	return actions
}
