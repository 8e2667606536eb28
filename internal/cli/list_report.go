package cli

import "github.com/spf13/cobra"

func diffCommands(a *app) []*cobra.Command { return []*cobra.Command{newDiffCommand(a)} }
