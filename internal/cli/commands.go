package cli

import "github.com/spf13/cobra"

func commands(a *app) []*cobra.Command {
	return []*cobra.Command{
		newCheckCommand(a),
		newTargetsCommand(a),
		newInitCommand(a),
		newDiffCommand(a),
		newPodCommand(a),
		newVerifyCommand(a),
		newCompareCommand(a),
		newFixCommand(a),
		newMigrateCommand(a),
		newRenderCommand(a),
		newDumpCommand(a),
		newExplainCommand(a),
		newTraceCommand(a),
		newRulesCommand(a),
		newReleasesCommand(a),
		newSchemaCommand(a),
		newLSPCommand(a),
		newVersionCommand(a),
	}
}
