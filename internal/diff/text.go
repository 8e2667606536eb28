package diff

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/show"
	"ctrdlint/lint"
)

// maxRows is the length at which a list in the text is cut.
const maxRows = 100

// maxNameColumn is the widest name to which the others are aligned.
const maxNameColumn = 48

// maxLine is the length past which an item's place gets a line of its own.
const maxLine = 110

func (r *Report) text(color bool) string {
	var out strings.Builder
	line := func(style show.Style, text string) {
		out.WriteString(style.Paint(color, show.Terminal(text)) + "\n")
	}
	plain := func(text string) { out.WriteString(show.Terminal(text) + "\n") }

	line(show.Bold, r.verdict())
	groups := r.groups((*comparison).scope)
	slices.SortStableFunc(groups, func(a, b group) int { return int(a.worst - b.worst) })
	for _, each := range groups[:min(len(groups), maxRows)] {
		plain("compared " + each.String() + " on " + each.scope())
	}
	for _, section := range r.sections() {
		out.WriteString("\n")
		line(show.Bold, section[0].kind.wording().title)
		shown, width := section[:min(len(section), maxRows)], 0
		for _, each := range shown {
			own := show.Width(each.name)
			if own <= maxNameColumn {
				width = max(width, own)
			}
		}
		for _, each := range shown {
			first, rest := r.textItem(each, width)
			words := each.kind.wording()
			fmt.Fprintf(&out, "  %s %s\n", words.style.Paint(color, words.mark), show.Terminal(first))
			for _, text := range rest {
				plain("      " + text)
			}
		}
		if len(section) > len(shown) {
			plain(fmt.Sprintf("  and %d more; --format json lists them all", len(section)-len(shown)))
		}
	}
	closing := append(r.remarks(), r.nextSteps()...)
	if len(closing) > 0 {
		out.WriteString("\n")
		for _, text := range closing {
			plain(text)
		}
	}
	return out.String()
}

// scope names the releases, and the outcome unless it is good or has a line of its own.
func (c *comparison) scope() string {
	if c.Before != nil && c.After != nil && c.Before.Outcome == c.After.Outcome && c.After.Outcome != lint.OK {
		return "containerd " + c.releases() + " (" + c.outcomes() + " on both sides)"
	}
	return "containerd " + c.releases()
}

func (r *Report) textItem(i item, width int) (first string, rest []string) {
	asIs := func(text string) string { return text }
	name := show.Pad(show.Cut(i.name, maxValue), width)
	place, folder := where(i.places, asIs), ""
	if len(i.places) == 1 {
		folder, _ = path.Split(i.places[0].File.Name)
	}
	why := i.why(asIs, func(blame string) string { return strings.TrimPrefix(blame, folder) })
	before, after := i.states(asIs)
	value := joinNonEmpty(arrow, before, after)
	if why == "" && len(name)+len(value)+len(place) <= maxLine {
		value, place = joinNonEmpty("   ", value, place), ""
	}
	var targets string
	only := r.only(i)
	if len(only) > 0 {
		targets = "(" + show.List(only) + ")"
	}
	detail := joinNonEmpty(": ", place, why)
	if detail != "" {
		rest = append(rest, detail)
	}
	if i.help != "" {
		rest = append(rest, "help: "+show.Cut(i.help, maxReason))
	}
	return strings.TrimRight(joinNonEmpty("   ", name, value, targets), " "), rest
}
