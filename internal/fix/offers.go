package fix

import (
	"maps"
	"slices"
	"strings"

	"ctrdlint/internal/patch"
	"ctrdlint/internal/target"
	"ctrdlint/lint"
	"ctrdlint/merge/source"
)

// The limits on what Offers simulates, for one group of targets and in all.
const (
	maxOfferTrials = 8
	maxOfferBytes  = 512 << 10
)

// Edit replaces a span with new text.
type Edit struct {
	Span source.Span
	Text string
}

// Offers returns, for each finding of a project that has been checked, the edits of a patch
// that fixes it and is proved on its own; nil if there is none. The work is bounded, so
// that of very many findings only the first get an offer.
func Offers(p *target.Set, findings []lint.Finding, options Options) [][]Edit {
	offers := make([][]Edit, len(findings))
	wanted, named := map[place][]int{}, map[string]bool{}
	for i, finding := range findings {
		if finding.Severity >= options.least() && strategiesFor(finding.Rule) != nil {
			wanted[placeOf(finding)] = append(wanted[placeOf(finding)], i)
			for _, name := range finding.Targets {
				named[name] = true
			}
		}
	}
	if len(wanted) == 0 {
		return offers
	}
	groups, _ := groupsOf(p, options) // With a target that cannot be loaded, nothing can be proved.
	budget := maxOfferBytes
	for _, g := range groups {
		size := g.size()
		if size > budget || !slices.ContainsFunc(g.targets[:g.own], func(target *target.Target) bool { return named[target.Name] }) {
			continue
		}
		from, err := g.evaluate(nil)
		if err != nil {
			continue
		}
		trials := min(maxOfferTrials, budget/size)
		p := &prover{g, trials}
		p.offer(from, wanted, offers)
		budget -= size * (1 + trials - p.trials)
	}
	return offers
}

// place tells apart the findings that share an identity.
type place struct {
	lint.Identity

	offset int
}

func placeOf(finding lint.Finding) place { return place{finding.Identity(), finding.Span.Start} }

func (p *prover) offer(from *state, wanted map[place][]int, offers [][]Edit) {
	byRule := from.candidates(p.options.least())
	for _, rule := range strategies() {
		for _, c := range byRule[rule.id] {
			if p.trials <= 0 {
				return
			}
			if after, _, err := p.fixAlone(from, c); err == nil {
				for _, index := range wanted[placeOf(c.finding)] {
					offers[index] = editsOf(after.files)
				}
			}
		}
	}
}

// editsOf spells edited files as replacements of runs of lines.
func editsOf(files map[string]edited) []Edit {
	var edits []Edit
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file := files[name]
		before, after := slices.Collect(strings.Lines(string(file.Data))), slices.Collect(strings.Lines(string(file.after)))
		offsets := make([]int, len(before)+1)
		for i, line := range before {
			offsets[i+1] = offsets[i] + len(line)
		}
		for _, hunk := range patch.Hunks(before, after) {
			for start := 0; start < len(hunk); start++ {
				if hunk[start].Mark == ' ' {
					continue
				}
				first, removed, added := hunk[start], 0, 0
				for ; start < len(hunk) && hunk[start].Mark != ' '; start++ {
					if hunk[start].Mark == '-' {
						removed++
					} else {
						added++
					}
				}
				span := source.Span{File: file.File, Start: offsets[first.Before], End: offsets[first.Before+removed]}
				edits = append(edits, Edit{span, strings.Join(after[first.After:first.After+added], "")})
			}
		}
	}
	return edits
}
