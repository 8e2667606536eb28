package cli

import (
	"slices"

	"github.com/spf13/cobra"
)

func commands(a *app) []*cobra.Command {
	return slices.Concat(projectCommands(a), diffCommands(a), kubeCommands(a), fixCommands(a), []*cobra.Command{
		newDumpCommand(a),
		newExplainCommand(a),
		newTraceCommand(a),
		newRulesCommand(a),
		newReleasesCommand(a),
		newCompletionCommand(a),
		newVersionCommand(a),
	})
}
