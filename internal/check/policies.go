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
func breachesIn(variants []Variant) []lint.Finding {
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
				seen[id], all = true, append(all, finding)
			}
		}
	}
	return all
}

// NameHosts adds to each breach the hosts that have it. It comes after folding, which different hosts would prevent.
func (r *Result) NameHosts() {
	for i, finding := range r.Findings {
		if !isBreach(finding) {
			continue
		}
		var hosts []string
		for at, replay := range r.Replays {
			isNext := at == 0 || r.Replays[at-1].Target != replay.Target
			if isNext && len(replay.Target.Hosts) > 0 && slices.Contains(finding.Targets, replay.Target.Name) {
				hosts = append(hosts, replay.Target.Hosts...)
			}
		}
		if len(hosts) > 0 {
			r.Findings[i].Related = append(slices.Clip(finding.Related), lint.Related{Span: finding.Span, Message: "on " + show.List(hosts)})
		}
	}
}

func isBreach(finding lint.Finding) bool { return finding.Rule == policy.Rule.ID }
