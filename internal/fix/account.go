package fix

import (
	"fmt"
	"slices"
	"strings"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/show"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

// maxShownValue is the width at which a value is cut in an account.
const maxShownValue = 100

// Account says in words what a patch does. Its values are masked; its lines are not yet escaped.
type Account struct {
	// Done goes above the patch. Left has the findings that stay, and Notes what else there is to know.
	Done, Left, Notes []string
	// Passes is set if nothing is left for a person to do.
	Passes bool

	printer show.Printer
}

// Account tells the result, which may have been written to disk.
func (r *Result) Account(printer show.Printer, written bool) *Account {
	a := &Account{printer: printer, Passes: true}
	for _, change := range r.Fixed {
		finding := change.Finding
		a.sayf("%s[%s] %s: %s", finding.Severity, finding.Rule, show.PlaceOf(finding.Span).File, finding.Message)
		a.sayf("  fix: %s", change.Summary)
		a.Passes = a.Passes && (written || finding.Severity == lint.Note)
	}
	a.section("what changes on the node", a.effectRows(r.Effects))
	a.announce(r.Drivers)
	for _, left := range r.Left {
		a.leave(left.Finding, left.Why)
		a.Passes = a.Passes && left.Finding.Severity == lint.Note
	}
	if r.Notes > 0 {
		a.notef("ignored %s; --notes fixes notes too", show.Count(r.Notes, "note"))
	}
	fixed := show.Count(len(r.Fixed), "finding")
	switch {
	case len(r.Fixed)+len(r.Left) == 0:
		a.notef("nothing to fix")
	case len(r.Fixed) == 0:
		a.notef("left %s for you to decide", show.Count(len(r.Left), "finding"))
	case written:
		a.notef("fixed %s, left %d", fixed, len(r.Left))
	default:
		a.notef("the patch fixes %s and leaves %d; --write applies it", fixed, len(r.Left))
	}
	return a
}

// Account tells the migration. howToPin completes a note that no release is named.
func (m *Migration) Account(printer show.Printer, howToPin string) *Account {
	a := &Account{printer: printer, Passes: true}
	for _, node := range m.Nodes {
		if len(m.Files) > 0 || node.From != m.Goal.To {
			a.describe(node, m.Goal)
		}
		a.advise(node, m.Goal, howToPin)
		losesValue := slices.ContainsFunc(node.Lost, func(lost Loss) bool { return !lost.Idle })
		a.Passes = a.Passes && len(node.Findings) == 0 && !losesValue
	}
	for _, skipped := range m.Skipped {
		a.notef("not migrated: %s", skipped)
		a.Passes = false
	}
	if len(m.Files) == 0 && len(m.Skipped) == 0 {
		a.notef("no file needs to change for containerd %s", m.Goal.To)
	}
	return a
}

func (a *Account) describe(node Node, goal Goal) {
	a.sayf("%s: from containerd %s to %s, config version %d", node.Target.Name, node.From, goal.To, node.Version)
	var lost, idle, displaced, pinned [][]string
	var previous merge.Key // The table of the last idle key, whose row the next of that table joins.
	for _, each := range node.Lost {
		switch name := keys.Short(each.Key); {
		case !each.Idle:
			lost = append(lost, []string{each.Span.String(), name + " = " + a.value(each.Key, each.Data), each.Remedy})
		case previous != nil && slices.Equal(previous, each.Key[:len(each.Key)-1]):
			idle[len(idle)-1][1] += ", " + each.Key.Last()
		default:
			idle, previous = append(idle, []string{each.Span.String(), name}), each.Key[:len(each.Key)-1]
		}
	}
	for _, span := range node.Displaced {
		displaced = append(displaced, []string{span.String()})
	}
	for _, each := range node.Pinned {
		kept := a.value(each.Key, each.Before) + ", not " + a.value(each.Key, each.After)
		pinned = append(pinned, []string{keys.Short(each.Key), kept})
	}
	a.section("no equivalent, so now a comment", lost)
	a.section("no equivalent, and removed, as they only repeat a default", idle)
	a.section("not in effect, and now a comment, as they would override a value that is", displaced)
	a.section("written before, and in effect only now", a.effectRows(node.Revived))
	a.section("pulls that go elsewhere", a.effectRows(node.Routes))
	a.section("written down, to keep their value", pinned)
	heading := "defaults that change (--keep-defaults pins all that it can)"
	if goal.KeepDefaults {
		heading = "defaults that change, and cannot be pinned"
	}
	a.section(heading, a.effectRows(node.Defaults))
	a.announce(node.Drivers)
}

func (a *Account) advise(node Node, goal Goal, howToPin string) {
	for _, finding := range node.Findings {
		a.leave(finding, "")
	}
	if len(node.Unedited) > 0 {
		a.notef("left as it is: %s", strings.Join(node.Unedited, "; "))
	}
	switch {
	case node.From == goal.To:
	case !node.Target.Pinned:
		a.notef("no release is named, so the values to keep are those on containerd %s; %s", node.From, howToPin)
	case !slices.Contains(node.Target.Releases, node.From):
		a.notef("the named release cannot read these files, so the values to keep are those on containerd %s",
			node.From)
	case !node.Target.Pin.IsZero():
		a.notef("%s names the old release; change it together with the files", node.Target.Pin)
	}
}

// announce spells out a change of the cgroup driver, which running pods do not survive.
func (a *Account) announce(drivers []Effect) {
	for _, each := range drivers {
		a.sayf("caution: the default runtime's cgroup driver changes from %s to %s%s; "+
			"the kubelet's must match, and the node needs draining first", each.Before, each.After, scopeOf(each))
	}
}

func (a *Account) sayf(format string, args ...any) {
	a.Done = append(a.Done, fmt.Sprintf(format, args...))
}

func (a *Account) notef(format string, args ...any) {
	a.Notes = append(a.Notes, fmt.Sprintf(format, args...))
}

// section adds a heading and its rows, unless there are none.
func (a *Account) section(heading string, rows [][]string) {
	if len(rows) > 0 {
		a.sayf("%s:", heading)
	}
	for _, row := range show.Columns(rows) {
		a.sayf("  %s", row)
	}
}

// leave says that a finding stays, and what can be done about it.
func (a *Account) leave(finding lint.Finding, why string) {
	headline := fmt.Sprintf("left: %s[%s] %s: %s", finding.Severity, finding.Rule, finding.Span, finding.Message)
	a.Left = append(a.Left, headline)
	for _, line := range [][2]string{{"when", finding.When}, {"why", why}, {"help", finding.Help}} {
		if line[1] != "" {
			a.Left = append(a.Left, "  "+line[0]+": "+line[1])
		}
	}
}

func (a *Account) value(key merge.Key, data any) string {
	if data == nil {
		return "(none)"
	}
	return show.Cut(a.printer.TOML(key, data), maxShownValue)
}

func (a *Account) effectRows(effects []Effect) [][]string {
	rows := make([][]string, len(effects))
	for i, effect := range effects {
		change := a.value(effect.Key, effect.Before) + " -> " + a.value(effect.Key, effect.After)
		rows[i] = []string{keys.Short(effect.Key), change + scopeOf(effect)}
	}
	return rows
}

// scopeOf says where an effect holds, unless that is everywhere.
func scopeOf(effect Effect) string {
	scope := ""
	if len(effect.Releases) > 0 {
		scope += " on " + show.List(effect.Releases)
	}
	if len(effect.Targets) > 0 {
		scope += " in " + show.Cut(show.List(effect.Targets), maxShownValue)
	}
	if effect.When != "" {
		scope += " when " + effect.When
	}
	return scope
}
