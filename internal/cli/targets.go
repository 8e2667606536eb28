package cli

import (
	"github.com/spf13/cobra"

	"ctrdlint/internal/engine"
	"ctrdlint/internal/report"
	"ctrdlint/rules"
)

func newTargetsCommand(a *app) *cobra.Command {
	format := newChoice("text", "json")
	cmd := &cobra.Command{
		Use:   "targets [PATH...]",
		Short: "List the nodes that a repository builds",
		Long: `List each node that the files build: its name, its hosts, its containerd release and why that one,
the programs that edit its config at run time, and its runtime handlers.

--target takes a name from this list, or the name of a host or a group.`,
		Example: "  ctrdlint targets\n  ctrdlint targets --target gpu-07 --format json",
		RunE: func(_ *cobra.Command, paths []string) error {
			result, err := a.check(engine.Options{Paths: paths, Rules: rules.All()})
			if err != nil {
				return err
			}
			style := report.Options{Color: a.color(), ShowSecrets: a.options.ShowSecrets, Values: result.Secrets()}
			return report.WriteTargets(a.stdout, format.value, result.Report, style)
		},
	}
	cmd.Flags().Var(format, "format", "how to write the report")
	return cmd
}
