package cli

import "github.com/spf13/cobra"

func commands(a *app) []*cobra.Command {
	return []*cobra.Command{
		newCompletionCommand(a),
		newVersionCommand(a),
	}
}
