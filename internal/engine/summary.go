package engine

import (
	"slices"

	"ctrdlint/internal/check"
	"ctrdlint/internal/discover"
	"ctrdlint/internal/report"
	"ctrdlint/internal/show"
)

func summarize(found *discover.Set, checked *check.Result) *report.Report {
	summary := &report.Report{
		Findings: report.Wrap(checked.Findings),
		Ignored: report.Ignored{
			Comments: len(checked.ByComment),
			Settings: len(checked.BySettings),
			Baseline: len(checked.ByBaseline),
		},
		Notices: slices.Concat(found.ReleaseNotices(), found.Assumptions, assumptionsOf(checked.Replays)),
		Files:   found.Fates(),
		Secrets: checked.Secrets,
	}
	for _, run := range checked.Replays {
		summary.Targets = append(summary.Targets, report.Target{
			Name: run.Target.Name, Release: run.Release.String(), Outcome: run.Outcome, Why: run.Target.Why,
			Hosts: run.Target.Hosts, Handlers: run.Handlers, Writers: run.Writers, FailsIfSupported: run.FailsIfSupported,
		})
		summary.Unknowns += run.Unknowns
	}
	for _, file := range found.Skipped {
		summary.Skipped = append(summary.Skipped, report.Skipped{Path: file.File, Reason: file.Reason})
	}
	return summary
}

// assumptionsOf says each assumption once, after the targets for which it was made.
func assumptionsOf(replays []check.Replay) []string {
	var sentences []string
	targets := map[string][]string{}
	for _, replay := range replays {
		for _, sentence := range replay.Assumptions {
			if targets[sentence] == nil {
				sentences = append(sentences, sentence)
			}
			targets[sentence] = append(targets[sentence], replay.Target.Name)
		}
	}
	for i, sentence := range sentences {
		sentences[i] = show.ListUpTo(slices.Compact(targets[sentence]), 3) + ": " + sentence
	}
	return sentences
}
