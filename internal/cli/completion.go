package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ctrdlint/internal/target"
	"ctrdlint/merge/release"
)

func newCompletionCommand(a *app) *cobra.Command {
	shells := []string{"bash", "fish", "powershell", "zsh"}
	return &cobra.Command{
		Use:   "completion bash|fish|powershell|zsh",
		Short: "Print a completion script for a shell",
		Example: `  source <(ctrdlint completion bash)
  ctrdlint completion zsh > "${fpath[1]}/_ctrdlint"
  ctrdlint completion fish > ~/.config/fish/completions/ctrdlint.fish`,
		ValidArgs: shells,
		Args:      cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			shell, root := newChoice(shells...), cmd.Root()
			if err := shell.Set(args[0]); err != nil {
				return fmt.Errorf("unknown shell %q: %w", args[0], err)
			}
			switch shell.value {
			case "bash":
				return root.GenBashCompletionV2(a.stdout, true)
			case "fish":
				return root.GenFishCompletion(a.stdout, true)
			case "zsh":
				return root.GenZshCompletion(a.stdout)
			default:
				return root.GenPowerShellCompletionWithDesc(a.stdout)
			}
		},
	}
}

// completeFlagValues teaches a command and those below it the values of their flags.
func completeFlagValues(a *app, cmd *cobra.Command) {
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		_ = cmd.RegisterFlagCompletionFunc(flag.Name, func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			if values := flagValues(a, flag); len(values) > 0 {
				return values, cobra.ShellCompDirectiveNoFileComp
			}
			return nil, cobra.ShellCompDirectiveDefault
		})
	})
	for _, child := range cmd.Commands() {
		completeFlagValues(a, child)
	}
}

func flagValues(a *app, flag *pflag.Flag) []string {
	if words, ok := flag.Value.(*choice); ok {
		return words.words
	}
	var values []string
	switch flag.Name {
	case "containerd", "to":
		for _, rel := range release.Lines() {
			values = append(values, rel.String())
		}
	case "target":
		if ws, err := a.workspace(); err == nil {
			if found, err := target.Load(ws, nil, target.Options{}); err == nil {
				values = targetNames(found.Targets)
			}
		}
	}
	return values
}
