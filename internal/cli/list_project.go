package cli

import "github.com/spf13/cobra"

func projectCommands(a *app) []*cobra.Command {
	return []*cobra.Command{newCheckCommand(a), newInitCommand(a)}
}
