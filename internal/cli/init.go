package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ctrdlint/internal/settings"
	"ctrdlint/internal/show"
	"ctrdlint/internal/target"
)

func newInitCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a " + settings.FileName + " for the configs in a repository",
		Long: `Search a repository for containerd configuration, and write a short settings file with a target
for each node found. An existing file is never overwritten.

--containerd, --config, --kubernetes, --kernel, --manifests and --complete are written into it.`,
		Example: `  ctrdlint init
  ctrdlint init --containerd 1.7.27`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return runInit(a, cmp.Or(strings.Join(args, ""), ".")) },
	}
}

func runInit(a *app, dir string) error {
	if options := a.options; len(options.Targets)+len(options.With)+len(options.Without) > 0 || slices.Contains(options.Manifests, "-") {
		return errors.New("init cannot write --target, --with, --without or standard input into the settings")
	}
	ws, err := a.workspace()
	if err != nil {
		return err
	}
	started, err := target.Init(ws, dir, a.options)
	if err != nil {
		return err
	}
	var lines []string
	for _, file := range started.Skipped {
		lines = append(lines, fmt.Sprintf("skipped %s: %s", file.File, file.Reason))
	}
	lines = append(lines, fmt.Sprintf("wrote %s with %s: %s", started.File, show.Count(len(started.Targets), "target"), strings.Join(started.Targets, ", ")))
	if len(a.options.Releases) == 0 {
		lines = append(lines, "next: name your containerd release in it, and run `ctrdlint check`")
	}
	for _, line := range lines {
		if _, err := fmt.Fprintln(a.stdout, show.Terminal(line)); err != nil {
			return err
		}
	}
	return nil
}
