package report

import (
	"slices"
	"strconv"
	"strings"

	"ctrdlint/internal/show"
	"ctrdlint/lint"
)

// The lengths at which lists for people are cut. JSON holds them whole.
const (
	maxRelated = 12
	maxListed  = 20
)

// node is a target with all the releases on which it was checked.
type node struct {
	name     string
	releases []string
}

func gather(targets []Target) []node {
	var nodes []node
	index := map[string]int{}
	for _, target := range targets {
		at, known := index[target.Name]
		if !known {
			at, index[target.Name] = len(nodes), len(nodes)
			nodes = append(nodes, node{name: target.Name})
		}
		release := target.Release
		if target.Outcome != lint.OK {
			release += " (" + target.Outcome.String() + ")"
		}
		nodes[at].releases = append(nodes[at].releases, release)
	}
	return nodes
}

func (n node) String() string { return n.name + " on containerd " + show.List(n.releases) }

// headline is a finding's message with the releases, and the targets unless its path tells them.
func (p *printer) headline(finding *Finding) string {
	var scope []string
	if len(finding.Releases) > 0 {
		scope = append(scope, "containerd "+show.List(finding.Releases))
	}
	switch targets := finding.Targets; {
	case len(p.nodes) < 2 || len(targets) == 0:
	case len(targets) > 1:
		scope = append(scope, "targets "+show.List(targets))
	case !strings.HasPrefix(fileName(finding.Span)+"/", targets[0]+"/"):
		scope = append(scope, "target "+targets[0])
	}
	if len(scope) == 0 {
		return finding.Message
	}
	return finding.Message + " (" + strings.Join(scope, "; ") + ")"
}

// details are a finding's related places and its help as plain lines, for formats with no layout.
// The places are spelt by the caller, who is given the index of each.
func details(finding *Finding, place func(index int) string) []string {
	var lines []string
	for i, related := range finding.Related {
		if i == maxRelated {
			lines = append(lines, "and "+strconv.Itoa(len(finding.Related)-i)+" more")
			break
		}
		line := describe(related)
		if !related.Span.IsZero() {
			line = place(i) + ": " + line
		}
		lines = append(lines, line)
	}
	if finding.Help != "" {
		lines = append(lines, "help: "+finding.Help)
	}
	return lines
}

// plainLines is a whole finding but for its place, safe for a terminal.
func (p *printer) plainLines(finding *Finding) []string {
	lines := slices.Insert(details(finding, func(i int) string { return finding.Related[i].Span.String() }), 0, p.headline(finding))
	for i, line := range lines {
		lines[i] = show.Terminal(line)
	}
	return lines
}

func describe(related lint.Related) string {
	if related.Lost == "" {
		return related.Message
	}
	return strings.TrimSuffix("lost "+related.Lost+": "+related.Message, ": ")
}

func (p *printer) count(severity lint.Severity) int {
	count := 0
	for i := range p.Findings {
		if p.Findings[i].Severity == severity {
			count++
		}
	}
	return count
}

// tally counts the findings, those that were ignored too. The hint follows a count of notes.
func (p *printer) tally(hint string) string {
	var parts []string
	for _, severity := range []lint.Severity{lint.Error, lint.Warning} {
		if count := p.count(severity); count > 0 {
			parts = append(parts, show.Count(count, severity.String()))
		}
	}
	switch {
	case len(parts) > 0:
	case p.Ignored.Existing > 0:
		parts = append(parts, "no new problems")
	default:
		parts = append(parts, "no problems")
	}
	if notes := p.count(lint.Note); notes > 0 {
		parts = append(parts, show.Count(notes, "note")+hint)
	}
	for _, ignored := range []struct {
		count int
		why   string
	}{
		{p.Ignored.Comments, "ignored by comments"},
		{p.Ignored.Settings, "ignored by the settings"},
		{p.Ignored.Baseline, "ignored by the baseline"},
		{p.Ignored.Existing, "already on the base"},
	} {
		if ignored.count > 0 {
			parts = append(parts, strconv.Itoa(ignored.count)+" "+ignored.why)
		}
	}
	return strings.Join(parts, ", ")
}

// runLines say what was checked, if that is more than the summary can name, and what was skipped.
func (p *printer) runLines() []string {
	var lines []string
	if len(p.nodes) > 1 {
		lines = listed(p.nodes, "checked", node.String)
	}
	return append(lines, listed(p.Skipped, "skipped", func(file Skipped) string { return file.Path + ": " + file.Reason })...)
}

func listed[T any](items []T, verb string, spell func(T) string) []string {
	var lines []string
	for i, item := range items {
		if i == maxListed {
			return append(lines, verb+" "+strconv.Itoa(len(items)-i)+" more; --format json lists them all")
		}
		lines = append(lines, verb+" "+spell(item))
	}
	return lines
}

func (p *printer) checked() string {
	if len(p.nodes) == 1 {
		return "checked " + p.nodes[0].String()
	}
	return "checked " + show.Count(len(p.nodes), "target")
}
