package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"ctrdlint/internal/check"
	"ctrdlint/internal/inspect"
	"ctrdlint/internal/show"
	"ctrdlint/internal/suggest"
	"ctrdlint/lint"
	"ctrdlint/merge/release"
	"ctrdlint/rules"
)

// everyRule returns the rules, and the entries for what the driver itself reports.
func everyRule() []*lint.Rule { return append(rules.All(), check.Rules()...) }

func ruleIDs() []string {
	var ids []string
	for _, rule := range everyRule() {
		ids = append(ids, rule.ID)
	}
	return ids
}

func newRulesCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "rules [ID]",
		Short:   "List the rules, or describe one",
		Example: "  ctrdlint rules\n  ctrdlint rules plugin-replaced",
		Args:    cobra.MaximumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return ruleIDs(), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return a.print(inspect.Rules(everyRule()))
			}
			for _, rule := range everyRule() {
				if rule.ID == args[0] {
					return a.print(inspect.Rule(rule))
				}
			}
			if meant, _ := suggest.Closest(args[0], ruleIDs()); meant != "" {
				return fmt.Errorf("unknown rule %q; did you mean %s?", args[0], meant)
			}
			return fmt.Errorf("unknown rule %q; `ctrdlint rules` lists them", args[0])
		},
	}
}

func newReleasesCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "releases [RELEASE]",
		Short:   "List the known containerd releases, or one release's defects and end of life",
		Example: "  ctrdlint releases\n  ctrdlint releases 2.1.4",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return a.print(inspect.Releases())
			}
			rel, err := release.Parse(args[0])
			if err != nil {
				return err
			}
			if rel.StandsInFor() != "" {
				a.notef("containerd %s is newer than the known releases; this is the nearest, %s", rel.StandsInFor(),
					rel)
			}
			return a.print(inspect.Release(rel))
		},
	}
}

// printer returns how standard output is to be written.
func (a *app) printer() show.Printer {
	return show.Printer{Color: a.color(), ShowSecrets: a.options.ShowSecrets}
}

// print writes text for people to standard output, with its secrets masked.
func (a *app) print(text string) error { return a.printer().Write(a.stdout, text) }
