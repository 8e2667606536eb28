package cli

import "github.com/spf13/cobra"

func diffCommands(*app) []*cobra.Command { return nil }
