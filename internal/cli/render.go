package cli

import (
	"github.com/spf13/cobra"

	"ctrdlint/internal/inspect"
)

func newRenderCommand(a *app) *cobra.Command {
	var annotate bool
	cmd := &cobra.Command{
		Use:   "render [PATH]",
		Short: "Print the files that a template, script or playbook puts on the node",
		Long: `Print containerd's files as they are assembled, with each variable at its default, and list the other variants.
Nothing is executed. Text that the files do not give reads <unknown: NAME>.`,
		Example: "  ctrdlint render roles/containerd/templates/config.toml.j2 --var containerd_debug=true\n" +
			"  ctrdlint render --annotate --containerd 2.3 scripts/install.sh",
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, paths []string) error {
			chosen, rel, err := a.one(paths...)
			if err != nil {
				return err
			}
			variants := chosen.Variants(rel)
			variants[0] = variants[0].Running()
			text, err := inspect.Render(variants, rel, a.printer(), annotate)
			if err != nil {
				return err
			}
			return a.print(text)
		},
	}
	cmd.Flags().BoolVar(&annotate, "annotate", false, "start each line with the place that it comes from")
	return cmd
}
