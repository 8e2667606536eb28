package cli

import "github.com/spf13/cobra"

func kubeCommands(a *app) []*cobra.Command {
	return []*cobra.Command{newPodCommand(a), newVerifyCommand(a)}
}
