package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ctrdlint/internal/fix"
	"ctrdlint/internal/report"
	"ctrdlint/internal/show"
	"ctrdlint/internal/target"
	"ctrdlint/lint"
	"ctrdlint/rules"
)

// fixCommand holds the flags of `fix`.
type fixCommand struct {
	patchCommand

	notes bool
}

func newFixCommand(a *app) *cobra.Command {
	c := &fixCommand{patchCommand: patchCommand{app: a}}
	cmd := &cobra.Command{
		Use:   "fix [PATH]",
		Short: "Mend the findings that have one right answer",
		Long: `Print a patch that mends each finding with one right answer, and what it changes on the node.

Every mend is simulated first, on all releases and targets that read the file. It is kept only if
its finding is gone, no error or warning is new, and no other value changes.
Exit codes: 0 the files on disk are clean, 1 they have errors or warnings, 2 could not run.`,
		Example: `  ctrdlint fix --containerd 1.7.27 image/rootfs
  ctrdlint fix | git apply
  ctrdlint fix --write`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, paths []string) error { return c.run(paths) },
	}
	c.addFlags(cmd)
	cmd.Flags().BoolVar(&c.notes, "notes", false, "mend notes too, not only errors and warnings")
	return cmd
}

func (c *fixCommand) run(paths []string) error {
	found, err := c.load(paths...)
	if err != nil {
		return err
	}
	options := c.fixOptions()
	options.Notes = c.notes
	result, err := fix.Fix(found, options)
	if err != nil {
		return err
	}
	for _, mend := range result.Mended {
		c.sayf("%s[%s] %s: %s", mend.Finding.Severity, mend.Finding.Rule, mend.Finding.Span.File.Name, mend.Finding.Message)
		c.sayf("  fix: %s", mend.Summary)
	}
	c.section("what changes on the node", c.effectRows(result.Effects))
	if err := c.deliver(result.Files, paths); err != nil {
		return err
	}
	for _, left := range result.Left {
		c.noteLeft(left.Finding, left.Why)
	}
	c.conclude(found, result)
	if slices.ContainsFunc(result.Left, func(left fix.Left) bool { return left.Finding.Severity > lint.Note }) ||
		!c.write && slices.ContainsFunc(result.Mended, func(mend fix.Mend) bool { return mend.Finding.Severity > lint.Note }) {
		return errFindings
	}
	return nil
}

func (c *fixCommand) conclude(found *target.Set, result *fix.Result) {
	if slices.ContainsFunc(found.Targets, func(t *target.Target) bool { return !t.Pinned }) {
		c.notef("no release is named, so a mend must hold on each line that accepts the config's version; %s", howToPin)
	}
	if result.Notes > 0 {
		c.notef("passed over %s; --notes takes notes in too", show.Count(result.Notes, "note"))
	}
	mended := show.Count(len(result.Mended), "finding")
	switch {
	case len(result.Mended)+len(result.Left) == 0:
		c.notef("nothing to fix")
	case len(result.Mended) == 0:
		c.notef("left %s for you to decide", show.Count(len(result.Left), "finding"))
	case c.write:
		c.notef("mended %s, left %d", mended, len(result.Left))
	default:
		c.notef("the patch mends %s and leaves %d; --write applies it", mended, len(result.Left))
	}
}

// withFixes adds to the findings of a check the fixes that are proved for them.
func withFixes(found *target.Set, findings []lint.Finding) []report.Finding {
	wrapped := report.Wrap(findings)
	for i, edits := range fix.Offers(found, findings, fix.Options{Rules: rules.All()}) {
		if len(edits) > 0 {
			wrapped[i].Help = strings.TrimPrefix(wrapped[i].Help+"; `ctrdlint fix` shows the patch", "; ")
		}
		for _, edit := range edits {
			wrapped[i].Fix = append(wrapped[i].Fix, report.Edit(edit))
		}
	}
	return wrapped
}
