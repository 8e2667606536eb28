package playground

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"ctrdlint/internal/editor"
	"ctrdlint/internal/fix"
	"ctrdlint/internal/inspect"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/reference"
	"ctrdlint/internal/secret"
	"ctrdlint/internal/show"
	"ctrdlint/merge"
	"ctrdlint/merge/release"
	"ctrdlint/merge/source"
	"ctrdlint/rules"
)

// mostCards is the number of entries that a search shows, and maxValue the length at which a value is cut.
const mostCards, maxValue = 20, 120

// place is a range of a file. Its name is empty for no place.
type place struct {
	File  string       `json:"file"`
	Range editor.Range `json:"range"`
}

func placeOf(span source.Span) place {
	if span = span.Origin(); span.IsZero() {
		return place{}
	}
	return place{span.File.Name, editor.RangeOf(span)}
}

type finding struct {
	place
	Rule     string    `json:"rule"`
	Severity string    `json:"severity"`
	Message  string    `json:"message"`
	Help     string    `json:"help"`
	Related  []related `json:"related,omitempty"`
	Lost     []related `json:"lost,omitempty"`
}

type related struct {
	place
	Message string `json:"message"`
}

func relatedOf(lines []editor.Related) []related {
	var made []related
	for _, each := range lines {
		made = append(made, related{placeOf(each.Span), each.Message})
	}
	return made
}

type line struct {
	place
	Text     string `json:"text"`
	Fate     string `json:"fate"`
	InEffect bool   `json:"inEffect"`
}

// checkResult has the findings of all targets, and the config and the lines of one.
type checkResult struct {
	Findings []finding `json:"findings,omitempty"`
	Notices  []string  `json:"notices,omitempty"`
	Targets  []string  `json:"targets,omitempty"`
	Target   string    `json:"target"`
	Release  string    `json:"release"`
	// Config is empty if containerd cannot load the files.
	Config string `json:"config"`
	Lines  []line `json:"lines,omitempty"`
}

func checked(analysis *editor.Analysis, target string) checkResult {
	var result checkResult
	for _, each := range analysis.Diagnostics() {
		result.Findings = append(result.Findings, finding{
			placeOf(each.Span), each.Rule, each.Severity.String(), each.Message, each.Help,
			relatedOf(each.Related), relatedOf(each.Lost),
		})
	}
	nodes := analysis.Nodes()
	if len(nodes) == 0 {
		return result
	}
	for _, node := range nodes {
		result.Targets = append(result.Targets, node.Target.Name)
	}
	node := nodes[max(slices.Index(result.Targets, target), 0)]
	view := node.View
	result.Target, result.Release, result.Lines = node.Target.Name, view.Result.Release.String(), linesOf(view)
	if len(view.Result.Faults) == 0 {
		result.Config = show.Unknowns(view.DumpTOML(true))
	}
	for _, skipped := range analysis.Result.Report.Skipped {
		result.Notices = append(result.Notices, "skipped "+skipped.Path+" ("+skipped.Reason+")")
	}
	result.Notices = masked(analysis.Printer, result.Notices, analysis.Result.Report.Notices, view.Caveats())
	return result
}

func linesOf(view inspect.View) []line {
	var lines []line
	for _, write := range view.Result.Writes {
		text := view.Line(keys.Short(write.Key)) + " = " + show.Cut(view.Line(view.TOML(write.Key, write.Data)), maxValue)
		lines = append(lines, line{placeOf(write.Span), text, view.Fate(write), write.Fate == merge.InEffect})
	}
	return lines
}

func masked(printer show.Printer, lists ...[]string) []string {
	sentences := slices.Concat(lists...)
	for i, sentence := range sentences {
		sentences[i] = printer.Line(sentence)
	}
	return sentences
}

type patchResult struct {
	// Account says what the patch does, and what it leaves to a person.
	Account []string `json:"account,omitempty"`
	Diff    string   `json:"diff"`
	// Files are those that change, as they are afterwards.
	Files []File `json:"files,omitempty"`
}

// patched returns the patch of `migrate` to a release, or with none that of `fix`.
func patched(analysis *editor.Analysis, to string) (patchResult, error) {
	if analysis.Result == nil {
		return patchResult{}, errors.New("these files hold no containerd configuration")
	}
	options, printer := fix.Options{Rules: rules.All()}, analysis.Printer
	fixed := &fix.Result{}
	var account *fix.Account
	var err error
	if to == "" {
		if fixed, err = fix.Fix(analysis.Result.Set, options); err != nil {
			return patchResult{}, err
		}
		account = fixed.Account(printer, false)
	} else {
		goal := fix.Goal{}
		if goal.To, err = release.Parse(to); err != nil {
			return patchResult{}, err
		}
		migration, err := fix.Migrate(analysis.Result.Set, goal, options)
		if err != nil {
			return patchResult{}, err
		}
		fixed.Files, account = migration.Files, migration.Account(printer, "choose one at the top of the page")
	}
	result := patchResult{Account: masked(printer, account.Done, account.Left, account.Notes)}
	for i, sentence := range result.Account {
		result.Account[i] = strings.TrimSuffix(sentence, "; --write applies it") // Here a button does.
	}
	for _, file := range fixed.Files {
		file.Values = printer.Secrets
		diff, _ := file.Unified(".", false)
		result.Diff += diff
		result.Files = append(result.Files, File{file.Name, string(file.After)})
	}
	return result, nil
}

type secretsResult struct {
	// Places are the lines that hold a secret, and Files all files with those masked.
	Places []string `json:"places,omitempty"`
	Files  []File   `json:"files"`
}

func secretsOf(analysis *editor.Analysis, c Case) secretsResult {
	var origins []source.Span
	if analysis.Result != nil {
		origins = analysis.Result.Report.Secrets
	}
	var result secretsResult
	for _, each := range c.Files {
		file := each.source()
		found := analysis.Printer.Secrets.Find(file, origins)
		for _, span := range found.Spans(file) {
			if !strings.Contains(span.Text(), secret.Mask) { // The case may come from a link that was masked.
				result.Places = append(result.Places, fmt.Sprintf("%s:%d", file.Name, span.Line()))
			}
		}
		result.Files = append(result.Files, File{each.Name, string(found.Apply(file.Data))})
	}
	result.Places = slices.Compact(result.Places)
	return result
}

type completion struct {
	Label   string       `json:"label"`
	Text    string       `json:"text"`
	Range   editor.Range `json:"range"`
	Detail  string       `json:"detail"`
	Meaning string       `json:"meaning"`
}

func completions(analysis *editor.Analysis, cursor source.Span) []completion {
	found := []completion{}
	for _, each := range analysis.Complete(cursor) {
		found = append(found, completion{each.Label, each.Text, editor.RangeOf(each.Replaces), each.Detail, each.Meaning})
	}
	return found
}

type searchResult struct {
	Cards []reference.Card `json:"cards,omitempty"`
	Total int              `json:"total"`
}

func search(query, named string) searchResult {
	rel, err := release.Parse(named)
	if err != nil {
		rel = release.Newest()
	}
	entries := reference.Search(query)
	result := searchResult{Total: len(entries)}
	for _, entry := range entries[:min(len(entries), mostCards)] {
		result.Cards = append(result.Cards, entry.Card(rel))
	}
	return result
}

// releases returns every known one, newest first.
func releases() []string {
	var names []string
	for _, rel := range slices.Backward(reference.EveryRelease()) {
		names = append(names, rel.String())
	}
	return names
}
