package cli

import (
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

	"ctrdlint/merge/release"
)

// version is set by the linker in release archives.
var version string

// buildVersion returns the release, or else the commit that Go recorded, or else "devel".
func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

func newVersionCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print ctrdlint's version, and the newest containerd that it knows",
		Example: "  ctrdlint version",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Fprintf(a.stdout, "ctrdlint %s (knows containerd up to %s)\n", a.version, release.Newest())
			return err
		},
	}
}
