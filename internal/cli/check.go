package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"ctrdlint/internal/check"
	"ctrdlint/internal/discover"
	"ctrdlint/internal/engine"
	"ctrdlint/internal/report"
	"ctrdlint/internal/show"
	"ctrdlint/lint"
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

With no release named, each node is judged on the one that it installs; ` + "`ctrdlint targets`" + ` says which and why.
Exit codes: 0 clean, 1 findings at --fail-on or worse, 2 could not run.`,
		Example: `  ctrdlint check
  ctrdlint check --containerd 1.7.27 --containerd 2.3 image/rootfs
  ctrdlint check --with nvidia.toml=/etc/containerd/conf.d/99-nvidia.toml --require-handler nvidia
  ctrdlint check --format sarif > ctrdlint.sarif`,
		RunE: func(_ *cobra.Command, paths []string) error { return c.run(paths) },
	}
	flags := cmd.Flags()
	flags.Var(c.format, "format", "how to write the report")
	flags.Var(c.failOn, "fail-on", "the lowest severity that gives exit code 1")
	flags.StringVar(&c.base, "base", "", "report only the findings that are new since the merge base of HEAD and `REF`")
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

func (c *checkCommand) run(paths []string) error {
	failOn, _ := lint.ParseSeverity(c.failOn.value)
	options := engine.Options{Paths: paths, Baseline: c.baseline}
	if !c.writeBaseline {
		options.Rules = rules.All()
	}
	result, done, err := c.checkAgainst(c.base, options)
	if err != nil {
		return err
	}
	defer done()
	if c.writeBaseline {
		return c.accept(result.Set, failOn)
	}
	summary := result.Report
	summary.Version, summary.Rules = c.version, everyRule()
	summary.Findings = withOffers(result.Set, result.Checked.Findings, c.format.value)
	style := report.Options{
		Color:       c.color(),
		ShowNotes:   c.showNotes || failOn == lint.Note,
		ShowSecrets: c.options.ShowSecrets,
		Values:      result.Secrets(),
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
	name, accepted, err := check.WriteBaseline(found, check.Options{Rules: rules.All(), Baseline: c.baseline}, least)
	if err == nil {
		_, err = fmt.Fprintf(c.stdout, "wrote %s, which accepts %s\n", show.Terminal(name), show.Count(accepted, "finding"))
	}
	return err
}
