package engine

import (
	"slices"

	"ctrdlint/internal/check"
	"ctrdlint/internal/discover"
	"ctrdlint/internal/report"
)

func summarize(found *discover.Set, checked *check.Result) *report.Report {
	summary := &report.Report{
		Findings: report.Wrap(checked.Findings),
		Ignored: report.Ignored{
			Comments: len(checked.ByComment),
			Settings: len(checked.BySettings),
			Baseline: len(checked.ByBaseline),
		},
		Notices: slices.Clone(found.Assumptions),
		Secrets: checked.Secrets,
	}
	for _, run := range checked.Replays {
		summary.Targets = append(
			summary.Targets,
			report.Target{Name: run.Target.Name, Release: run.Release.String(), Outcome: run.Outcome},
		)
		summary.Unknowns += run.Unknowns
		for _, assumption := range run.Assumptions {
			if notice := run.Target.Name + ": " + assumption; !slices.Contains(summary.Notices, notice) {
				summary.Notices = append(summary.Notices, notice)
			}
		}
	}
	for _, file := range found.Skipped {
		summary.Skipped = append(summary.Skipped, report.Skipped{Path: file.File, Reason: file.Reason})
	}
	summary.Notices = append(summary.Notices, found.ReleaseNotices()...)
	return summary
}
