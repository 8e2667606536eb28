package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"ctrdlint/internal/discover"
	"ctrdlint/internal/fix"
	"ctrdlint/internal/report"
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
		Short: "Fix the findings that have one right answer",
		Long: `Print a patch that fixes each finding with one right answer, and what it changes on the node.

Every fix is simulated first, on all releases, variants and targets that read the file. It is kept only if
its finding is gone, no error or warning is new, and no other value changes.
Exit codes: 0 the files on disk are clean, 1 they have errors or warnings, 2 could not run.`,
		Example: `  ctrdlint fix --containerd 1.7.27 image/rootfs
  ctrdlint fix | git apply
  ctrdlint fix --write`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, paths []string) error { return c.run(paths) },
	}
	c.addFlags(cmd)
	cmd.Flags().BoolVar(&c.notes, "notes", false, "fix notes too, not only errors and warnings")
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
	for _, notice := range found.ReleaseNotices() {
		c.notef("%s", notice)
	}
	return c.deliver(result.Files, result.Account(c.printer(), c.write), paths)
}

// withOffers adds to the findings of a check the fixes that are proved for them, as far as the format is worth it.
func withOffers(found *discover.Set, findings []lint.Finding, format string) []report.Finding {
	effort := fix.Hinting
	if format == "json" || format == "sarif" {
		effort = fix.Exporting
	}
	wrapped := report.Wrap(findings)
	for i, edits := range fix.Offers(found, findings, fix.Options{Rules: rules.All()}, effort) {
		if len(edits) > 0 {
			wrapped[i].Help = strings.TrimPrefix(wrapped[i].Help+"; `ctrdlint fix` shows the patch", "; ")
		}
		for _, edit := range edits {
			wrapped[i].Fix = append(wrapped[i].Fix, report.Edit(edit))
		}
	}
	return wrapped
}
