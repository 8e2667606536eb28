package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ctrdlint/merge/release"
)

// completeFlagValues teaches a command and those below it the values of their flags.
func completeFlagValues(a *app, cmd *cobra.Command) {
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		_ = cmd.RegisterFlagCompletionFunc(
			flag.Name,
			func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
				if values := flagValues(a, flag); len(values) > 0 {
					return values, cobra.ShellCompDirectiveNoFileComp
				}
				return nil, cobra.ShellCompDirectiveDefault
			},
		)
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
		if found, err := a.load(); err == nil {
			values = found.Names()
		}
	}
	return values
}

// addCompletion adds cobra's command, which by itself would answer an unknown shell with its help and exit 0.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Args = cobra.ArbitraryArgs
	completion.RunE = func(_ *cobra.Command, args []string) error {
		return fmt.Errorf("unknown shell %q: choose one of bash, fish, powershell, zsh", strings.Join(args, " "))
	}
}
