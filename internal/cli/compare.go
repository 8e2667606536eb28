package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"ctrdlint/internal/fleet"
	"ctrdlint/rules"
)

func newCompareCommand(a *app) *cobra.Command {
	format, against, exitCode := newChoice("text", "json"), "", false
	cmd := &cobra.Command{
		Use:   "compare PATH...",
		Short: "Group collected nodes by what they run with, and show those that differ",
		Long: `Compare the configs that you have collected from running nodes. The largest group is the usual one;
the others are shown worst first, each with its differences and the lines behind them.

PATH is one node, or a folder of nodes. A node is a root file system, a copy or a tar of /etc/containerd,
or the saved output of "crictl info" or "containerd config dump". No socket is opened.
Exit codes: 0 compared, 1 --exit-code is given and a node differs or cannot be read, 2 could not run.`,
		Example: "  ctrdlint compare --containerd 1.7.32 nodes/\n  ctrdlint compare --against . --exit-code nodes/",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, paths []string) error {
			if len(a.options.Releases) > 1 {
				return errors.New("this command takes one --containerd release")
			}
			files, err := a.workspace()
			if err != nil {
				return err
			}
			report, err := fleet.Compare(a.ctx, files, fleet.Options{
				Options: a.options, Paths: paths, Against: against, Rules: rules.All(), Printer: a.printer(), Progress: a.progress.count,
			})
			if err != nil {
				return err
			}
			return a.answer(report, format.value, report.Agrees() || !exitCode)
		},
	}
	cmd.Flags().StringVar(&against, "against", "", "compare each node with its target in the repository at `REPO`")
	cmd.Flags().BoolVar(&exitCode, "exit-code", false, "exit with 1 if a node differs or cannot be read")
	cmd.Flags().Var(format, "format", "how to write the report")
	return cmd
}
