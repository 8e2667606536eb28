package fleet

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/diff"
	"ctrdlint/internal/show"
	"ctrdlint/lint"
)

// Report is the answer of `compare`, as its JSON spells it.
type Report struct {
	Schema  int    `json:"schema"`
	Against string `json:"against,omitempty"`
	// Groups are worst first, so those that are as expected come last.
	Groups     []*Group     `json:"groups"`
	Unreadable []Unreadable `json:"unreadable"`
}

// Group is the nodes that run alike.
type Group struct {
	Nodes    []string `json:"nodes"`
	Release  string   `json:"containerd"`
	Outcome  string   `json:"outcome"`
	Handlers []string `json:"handlers"`
	// Usual marks the largest group, with which the others are compared.
	Usual bool `json:"usual"`
	// Target is the repository's that the group is held to, under the condition When. IsBestFit says that
	// no inventory has its hosts.
	Target      string            `json:"target,omitempty"`
	When        string            `json:"when,omitempty"`
	IsBestFit   bool              `json:"best_fit,omitempty"`
	Differences []diff.Difference `json:"differences"`

	outcome lint.Outcome
	// cause says why its nodes do not start, if they do not.
	cause string
}

// Unreadable is a node that is in no group.
type Unreadable struct {
	Node   string `json:"node"`
	Reason string `json:"reason"`
}

func groupOf(nodes []node, actual sample, differences []diff.Difference) *Group {
	group := &Group{
		Release: actual.Result.Release.String(), Outcome: actual.Outcome.String(), outcome: actual.Outcome,
		Handlers: []string{}, Differences: append([]diff.Difference{}, differences...),
	}
	if !group.fails() {
		group.Handlers = append(group.Handlers, cri.Of(actual.Result).Handlers()...)
	}
	if at := slices.IndexFunc(actual.Findings, func(f lint.Finding) bool { return group.fails() && f.Outcome == actual.Outcome }); at >= 0 {
		group.cause = actual.Findings[at].Span.String() + ": " + actual.Findings[at].Message
	}
	for _, each := range nodes {
		group.Nodes = append(group.Nodes, each.name)
	}
	slices.Sort(group.Nodes)
	return group
}

func (g *Group) fails() bool { return g.outcome == lint.Exits || g.outcome == lint.NoCRI }

func (g *Group) isExpected() bool { return g.Usual || g.Target != "" && len(g.Differences) == 0 }

func (g *Group) rank() int {
	switch {
	case g.fails():
		return -int(g.outcome)
	case len(g.Differences) > 0:
		return slices.MinFunc(g.Differences, func(a, b diff.Difference) int { return a.Rank() - b.Rank() }).Rank()
	default:
		return math.MaxInt8
	}
}

func (r *Report) sort() {
	slices.SortStableFunc(r.Groups, func(a, b *Group) int { return cmp.Or(a.rank()-b.rank(), len(b.Nodes)-len(a.Nodes)) })
	slices.SortFunc(r.Unreadable, func(a, b Unreadable) int { return strings.Compare(a.Node, b.Node) })
}

// Agrees reports whether every node was read, and is as expected.
func (r *Report) Agrees() bool {
	return len(r.Unreadable) == 0 && !slices.ContainsFunc(r.Groups, func(g *Group) bool { return !g.isExpected() || len(g.Differences) > 0 })
}

// The lengths at which the text is cut. A node that fails is always named.
const mostGroups, mostDifferences, mostNames = 15, 6, 8

// Text returns the report for people.
func (r *Report) Text(color bool) string {
	lines := []string{show.Bold.Paint(color, r.headline())}
	left := 0
	for i, group := range r.Groups {
		if i >= mostGroups && !group.fails() && !group.Usual {
			left += len(group.Nodes)
			continue
		}
		lines = append(append(lines, ""), group.lines(color)...)
	}
	if left > 0 {
		lines = append(lines, "", show.Count(left, "more node")+" in smaller groups that still start; --format json lists them all")
	}
	if len(r.Unreadable) > 0 {
		lines = append(lines, "")
	}
	for _, each := range r.Unreadable {
		lines = append(lines, show.Yellow.Paint(color, "not read")+" "+show.Terminal(each.Node+": "+each.Reason))
	}
	return strings.Join(lines, "\n") + "\n"
}

func (r *Report) headline() string {
	var failing, differing, expected int
	for _, group := range r.Groups {
		switch {
		case group.fails():
			failing += len(group.Nodes)
		case group.isExpected():
			expected += len(group.Nodes)
		default:
			differing += len(group.Nodes)
		}
	}
	agreeing := "as usual"
	if r.Against != "" {
		agreeing = "as the repository says"
	}
	var parts []string
	for i, count := range []int{failing, differing, len(r.Unreadable), expected} {
		if count > 0 {
			parts = append(parts, strconv.Itoa(count)+" "+[]string{"cannot run pods", "different", "not read", agreeing}[i])
		}
	}
	return show.Count(failing+differing+expected+len(r.Unreadable), "node") + ": " + strings.Join(parts, ", ")
}

func (g *Group) lines(color bool) []string {
	most, style := mostNames, show.Yellow
	switch {
	case g.fails():
		most, style = len(g.Nodes), show.Red
	case g.isExpected():
		most, style = 3, show.Green
	}
	facts := []string{g.Outcome + " on containerd " + g.Release}
	switch {
	case g.Usual:
		facts = append(facts, "the usual config, with the handlers "+cmp.Or(strings.Join(g.Handlers, ", "), "none"))
	case g.IsBestFit:
		facts = append(facts, "fits target "+g.Target+" best")
	case g.Target != "":
		facts = append(facts, "target "+g.Target)
	}
	if g.When != "" {
		facts = append(facts, "when "+g.When)
	}
	lines := []string{style.Paint(color, show.Terminal(show.ListUpTo(g.Nodes, most))) + ": " + show.Terminal(strings.Join(facts, "; "))}
	if g.cause != "" && len(g.Differences) == 0 {
		lines = append(lines, "  "+show.Terminal(g.cause))
	}
	for _, each := range g.Differences[:min(len(g.Differences), mostDifferences)] {
		for _, line := range each.Lines(color) {
			lines = append(lines, "  "+line)
		}
	}
	if more := len(g.Differences) - mostDifferences; more > 0 {
		lines = append(lines, "  "+show.MoreInJSON(more))
	}
	return lines
}
