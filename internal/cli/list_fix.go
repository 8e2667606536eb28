package cli

import "github.com/spf13/cobra"

func fixCommands(a *app) []*cobra.Command {
	return []*cobra.Command{newFixCommand(a), newMigrateCommand(a)}
}
