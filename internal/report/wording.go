package report

import (
	"slices"
	"strings"

	"ctrdlint/internal/show"
	"ctrdlint/lint"
)

// The lengths at which lists for people are cut. JSON holds them whole.
const (
	maxRelated = 12
	maxListed  = 20
	maxRemarks = 4
)

// node is a target with all the releases on which it was checked.
type node struct {
	name     string
	releases []string
	// isUnknown is set if the outcome on some release is unknown.
	isUnknown bool
	// harm ranks its worst outcome: a start that fails comes before an unknown one.
	harm int
	// isChosen says that ctrdlint has chosen its release.
	isChosen bool
}

func gather(targets []Target) []node {
	var nodes []node
	index := map[string]int{}
	for _, target := range targets {
		at, known := index[target.Name]
		if !known {
			at, index[target.Name] = len(nodes), len(nodes)
			nodes = append(nodes, node{name: target.Name, isChosen: target.Why != ""})
		}
		release := target.Release
		if target.Outcome != lint.OK {
			release += " (" + target.Outcome.String() + ")"
		}
		nodes[at].isUnknown = nodes[at].isUnknown || target.Outcome == lint.Unknown
		nodes[at].harm = max(nodes[at].harm, slices.Index([]lint.Outcome{lint.OK, lint.Unknown, lint.NoCRI, lint.Exits}, target.Outcome))
		nodes[at].releases = append(nodes[at].releases, release)
	}
	return nodes
}

func (n node) String() string { return n.name + " on containerd " + show.List(n.releases) }

// headline is a finding's message with the releases, the targets unless its path tells them, and its condition.
func (p *printer) headline(finding *Finding) string {
	var scope []string
	if len(finding.Releases) > 0 {
		scope = append(scope, "containerd "+show.List(finding.Releases))
	}
	switch targets := finding.Targets; {
	case len(p.nodes) < 2 || len(targets) == 0:
	case len(targets) == len(p.nodes) && len(targets) > 2:
		scope = append(scope, "all "+show.Count(len(targets), "target"))
	case len(targets) > 1:
		scope = append(scope, "targets "+show.ListUpTo(targets, maxRemarks))
	case !strings.HasPrefix(fileName(finding.Span)+"/", targets[0]+"/"):
		scope = append(scope, "target "+targets[0])
	}
	if finding.When != "" {
		scope = append(scope, "when "+finding.When)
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
			lines = append(lines, show.More(len(finding.Related)-i))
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
	lines := details(finding, func(i int) string { return finding.Related[i].Span.String() })
	lines = slices.Insert(lines, 0, p.headline(finding))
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
