package cli

import "github.com/spf13/cobra"

func kubeCommands(*app) []*cobra.Command { return nil }
