package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"ctrdlint/internal/check"
	"ctrdlint/internal/diff"
	"ctrdlint/internal/discover"
	"ctrdlint/internal/pod"
	"ctrdlint/internal/report"
	"ctrdlint/internal/show"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/rules"
)

// checkCommand holds the flags of `check`.
type checkCommand struct {
	*app
	format, failOn           *choice
	showNotes, writeBaseline bool
	base, baseline           string
}

func newCheckCommand(a *app) *cobra.Command {
	c := &checkCommand{app: a, format: newChoice(report.Formats()...), failOn: newChoice("warning", "error", "note")}
	cmd := &cobra.Command{
		Use:   "check [PATH...]",
		Short: "Report what is wrong with a node's containerd configuration",
		Long: `Report the lines that containerd will not use, and what stops the daemon, pods or pulls.

With no release named, it takes the repository's own pin, or else the oldest line that the files suit.
Exit codes: 0 clean, 1 findings at --fail-on or worse, 2 could not run.`,
		Example: `  ctrdlint check
  ctrdlint check --containerd 1.7.27 --containerd 2.3 image/rootfs
  ctrdlint check --with nvidia.toml=/etc/containerd/conf.d/99-nvidia.toml --require-handler nvidia
  ctrdlint check --format sarif > ctrdlint.sarif`,
		RunE: func(cmd *cobra.Command, paths []string) error { return c.run(cmd.Context(), paths) },
	}
	flags := cmd.Flags()
	flags.Var(c.format, "format", "how to write the report")
	flags.Var(c.failOn, "fail-on", "the lowest severity that gives exit code 1")
	flags.StringVar(&c.base, "base", "", "report only the findings that the merge base of HEAD and `REF` lacks")
	flags.BoolVar(&c.showNotes, "show-notes", false, "print notes in full, not only their number")
	flags.Var(
		(*commaList)(&a.options.RequiredHandlers),
		"require-handler",
		"fail unless the node offers the runtime `HANDLER` (repeatable)",
	)
	flags.StringVar(
		&c.baseline,
		"baseline",
		"",
		"the `FILE` of accepted findings (default .ctrdlint-baseline.toml, if there is one)",
	)
	flags.BoolVar(
		&c.writeBaseline,
		"write-baseline",
		false,
		"accept the findings that would fail the check, and write them to the baseline",
	)
	cmd.MarkFlagsMutuallyExclusive("base", "write-baseline")
	return cmd
}

func (c *checkCommand) run(ctx context.Context, paths []string) error {
	failOn, _ := lint.ParseSeverity(c.failOn.value)
	var base *diff.Base
	if c.base != "" {
		var err error
		if base, err = c.openBase(ctx, c.base, paths); err != nil {
			return err
		}
		defer c.closeBase(base)
	}
	found, err := c.load(paths...)
	if err != nil {
		return err
	}
	if c.writeBaseline {
		return c.accept(found, failOn)
	}
	options, fleet := c.checkOptions(), &pod.Fleet{}
	options.OtherSeries = true
	options.KeepResults = c.base != ""
	options.Watch = func(index int, node *lint.Target, result *merge.Result, verdict lint.Verdict) error {
		c.progress.count(1, 0)
		return fleet.Watch(index, node, result, verdict)
	}
	for _, t := range found.Targets {
		c.progress.count(0, len(t.Releases))
	}
	checked, err := check.Run(found, options)
	if err != nil {
		return err
	}
	fleet.Annotate(checked.Findings)
	existing := 0
	if base != nil {
		existing = base.KeepNew(found, checked, options)
	}
	summary := c.summarize(found, checked)
	summary.Ignored.Existing = existing
	style := report.Options{
		Color:       c.color(),
		ShowNotes:   c.showNotes || failOn == lint.Note,
		ShowSecrets: c.options.ShowSecrets,
		FailOn:      failOn,
	}
	if err := report.Write(c.stdout, c.format.value, summary, style); err != nil {
		return err
	}
	if slices.ContainsFunc(summary.Findings, func(f report.Finding) bool { return f.Severity >= failOn }) {
		return errFindings
	}
	return nil
}

func (c *checkCommand) accept(found *discover.Set, least lint.Severity) error {
	name, accepted, err := check.WriteBaseline(found, c.checkOptions(), least)
	if err == nil {
		_, err = fmt.Fprintf(c.stdout, "wrote %s, which accepts %s\n", show.Terminal(name), show.Count(accepted, "finding"))
	}
	return err
}

func (c *checkCommand) summarize(found *discover.Set, checked *check.Result) *report.Report {
	summary := &report.Report{
		Version:  c.version,
		Findings: withOffers(found, checked.Findings, c.format.value),
		Ignored: report.Ignored{
			Comments: len(checked.ByComment),
			Settings: len(checked.BySettings),
			Baseline: len(checked.ByBaseline),
		},
		Notices: slices.Clone(found.Assumptions),
		Secrets: checked.Secrets,
		Rules:   everyRule(),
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

func (c *checkCommand) checkOptions() check.Options {
	return check.Options{Rules: rules.All(), Baseline: c.baseline}
}
