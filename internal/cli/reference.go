package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"ctrdlint/internal/check"
	"ctrdlint/internal/inspect"
	"ctrdlint/internal/reference"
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
			rel, err := a.parseRelease(args[0])
			if err != nil {
				return err
			}
			return a.print(inspect.Release(rel))
		},
	}
}

func newSchemaCommand(a *app) *cobra.Command {
	hosts := false
	cmd := &cobra.Command{
		Use:   "schema",
		Short: "Print a JSON Schema for a release's config.toml or hosts.toml",
		Long: `Print a JSON Schema with every key of the release that --containerd names, or else of the newest.

With it, an editor's TOML support completes keys and marks wrong ones in a single file.
Only ` + "`ctrdlint check` and `ctrdlint lsp`" + ` see what several files do to each other.`,
		Example: "  ctrdlint schema --containerd 2.2 > containerd.schema.json\n  ctrdlint schema --hosts > hosts.schema.json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			rel, err := a.namedRelease()
			if err != nil {
				return err
			}
			file := reference.Config
			if hosts {
				file = reference.Hosts
			}
			// The schema holds nothing of the user's, and masking would spoil what it says of `password`.
			return show.WriteJSON(a.stdout, show.Printer{ShowSecrets: true}, reference.Schema(file, rel))
		},
	}
	cmd.Flags().BoolVar(&hosts, "hosts", false, "describe a registry's hosts.toml, not config.toml")
	return cmd
}

// describeKey prints a key's entry in the reference.
func (a *app) describeKey(query string) error {
	rel, err := a.namedRelease()
	if err != nil {
		return err
	}
	entry, err := inspect.Key(query, rel, a.printer())
	if err != nil {
		return err
	}
	return a.print(entry)
}

// namedRelease returns the one release that --containerd names, or else the newest.
func (a *app) namedRelease() (release.Release, error) {
	switch names := a.options.Releases; {
	case len(names) == 0:
		return release.Newest(), nil
	case len(names) > 1 || names[0] == "all":
		return release.Release{}, errors.New("this command takes one --containerd release")
	default:
		return a.parseRelease(names[0])
	}
}

// parseRelease reads a release, and says so if it is newer than those that are known.
func (a *app) parseRelease(name string) (release.Release, error) {
	rel, err := release.Parse(name)
	if rel.StandsInFor() != "" {
		a.notef("containerd %s is newer than the known releases; this is the nearest, %s", rel.StandsInFor(), rel)
	}
	return rel, err
}

// printer returns how standard output is to be written.
func (a *app) printer() show.Printer {
	return show.Printer{Color: a.color(), ShowSecrets: a.options.ShowSecrets, Secrets: &a.options.Cache.Secrets}
}

// print writes text for people to standard output, with its secrets masked.
func (a *app) print(text string) error { return a.printer().Write(a.stdout, text) }
