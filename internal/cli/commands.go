package cli

import "github.com/spf13/cobra"

func commands(a *app) []*cobra.Command {
	return []*cobra.Command{
		newCheckCommand(a),
		newCompletionCommand(a),
		newInitCommand(a),
		newVersionCommand(a),
	}
}
