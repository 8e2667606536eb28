package check

import (
	"slices"

	"ctrdlint/internal/policy"
	"ctrdlint/internal/show"
	"ctrdlint/lint"
	"ctrdlint/merge/source"
)

// addBreaches holds the variant to some policies. It needs the simulation.
func (v *Variant) addBreaches(policies []*policy.Policy) error {
	var unread source.Span
	if at := slices.IndexFunc(v.Findings, func(finding lint.Finding) bool { return finding.Rule == NotChecked.ID }); at >= 0 {
		unread = v.Findings[at].Span
	}
	var err error
	v.breaches, err = policy.Judge(policies, v.Target, v.Result, unread)
	return err
}

// breachesIn returns those of all variants, each once. They are not graded: a policy holds under every condition.
func breachesIn(variants []Variant, hosts []string) []lint.Finding {
	var all []lint.Finding
	seen := map[lint.Identity]bool{}
	for _, variant := range variants {
		breaches := variant.breaches
		if !variant.Built.IsStored() {
			breaches = variant.moved(breaches)
		}
		for _, finding := range breaches {
			id := finding.Origin()
			if id.Subject = finding.Subject; !seen[id] {
				finding.When = variant.When()
				if len(hosts) > 0 {
					finding.Related = append(slices.Clip(finding.Related), lint.Related{Span: finding.Span, Message: "on " + show.List(hosts)})
				}
				seen[id], all = true, append(all, finding)
			}
		}
	}
	return all
}

func isBreach(finding lint.Finding) bool { return finding.Rule == policy.Rule.ID }
