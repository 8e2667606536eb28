package lsp

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"ctrdlint/internal/editor"
	"ctrdlint/lint"
)

const sourceName = "ctrdlint"

// publish sends the diagnostics of each file for which they have changed. failure is why nothing could be checked,
// or nil. The project is locked.
func (p *project) publish(r *round, found []editor.Diagnostic, failure error) {
	byURI := map[string][]diagnostic{}
	var placeless []string
	for _, each := range found {
		if each.Span.IsZero() {
			if each.Severity > lint.Note {
				placeless = append(placeless, each.Message)
			}
			continue
		}
		at := p.locationOf(r, each.Span)
		byURI[at.URI] = append(byURI[at.URI], p.diagnosticOf(r, each))
		for _, line := range each.Lost {
			lost := p.locationOf(r, line.Span)
			byURI[lost.URI] = append(byURI[lost.URI], diagnostic{
				Range: lost.Range, Severity: severityHint, Code: each.Rule, Source: sourceName, Message: line.Message,
				Tags: []int{tagUnnecessary}, Related: []relatedInfo{{at, each.Message}},
			})
		}
	}
	if failure != nil {
		message := p.latest.Printer.Line("nothing was checked: " + failure.Error())
		if at, isOpen := placeOf(failure, r); isOpen {
			byURI[at.URI] = []diagnostic{{Range: at.Range, Severity: severityError, Source: sourceName, Message: message}}
		} else {
			placeless = append(placeless, message)
		}
	}
	p.say(strings.Join(placeless, "\n"))
	p.send(r, byURI)
}

func (p *project) diagnosticOf(r *round, found editor.Diagnostic) diagnostic {
	severities := map[lint.Severity]int{lint.Error: severityError, lint.Warning: severityWarning, lint.Note: severityInformation}
	made := diagnostic{
		Range: editor.RangeOf(found.Span), Severity: severities[found.Severity], Code: found.Rule, Source: sourceName,
		Message: found.Message,
	}
	if found.Help != "" {
		made.Message += "\nhelp: " + found.Help
	}
	for _, related := range found.Related {
		made.Related = append(made.Related, relatedInfo{p.locationOf(r, related.Span), related.Message})
	}
	return made
}

// placeOf returns the line that an error starts by naming, as in "NAME:LINE: cause", if that file is open.
func placeOf(err error, r *round) (location, bool) {
	name, rest, _ := strings.Cut(err.Error(), ":")
	open, isOpen := r.documents[name]
	if !isOpen {
		return location{}, false
	}
	digits, _, _ := strings.Cut(rest, ":")
	line, _ := strconv.Atoi(digits)
	return location{open.uri, editor.RangeOf(open.Line(line))}, true
}

// say shows a message that belongs to no line, once for as long as it holds.
func (p *project) say(message string) {
	if message != p.said && message != "" {
		p.notify("window/showMessage", object{"type": messageError, "message": sourceName + ": " + message})
	}
	p.said = message
}

func (p *project) send(r *round, byURI map[string][]diagnostic) {
	versions := map[string]*int{}
	for _, open := range r.documents {
		versions[open.uri] = &open.version
	}
	uris := slices.Concat(slices.Collect(maps.Keys(byURI)), slices.Collect(maps.Keys(p.shown)))
	for _, uri := range slices.Compact(slices.Sorted(slices.Values(uris))) {
		// An editor moves the marks of an open file as its text changes, so equal ones are not yet right there.
		if versions[uri] != nil || !reflect.DeepEqual(byURI[uri], p.shown[uri]) {
			p.notify("textDocument/publishDiagnostics", publishParams{uri, versions[uri], append([]diagnostic{}, byURI[uri]...)})
		}
	}
	p.shown = byURI
}

// notify sends a notification. That fails only if the editor has gone, which ends the server.
func (p *project) notify(method string, params any) {
	_ = p.conn.Notify(context.Background(), method, params)
}
