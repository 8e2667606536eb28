package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"ctrdlint/internal/fix"
	"ctrdlint/merge/release"
)

// migrateCommand holds the flags of `migrate`.
type migrateCommand struct {
	patchCommand

	to   string
	goal fix.Goal
}

func newMigrateCommand(a *app) *cobra.Command {
	c := &migrateCommand{patchCommand: patchCommand{app: a}}
	cmd := &cobra.Command{
		Use:   "migrate --to RELEASE [PATH]",
		Short: "Write the upgrade to a newer release",
		Long: `Print a patch that takes configs, templates, scripts and variables to a newer release, and moves the pin.

The patch is proved for every host, caller, stage and branch: each value that is in effect on the old release is in
effect afterwards, or is listed with its remedy. The defaults that change are listed too.
Exit codes: 0 nothing is lost, 1 a value is lost, a finding is new or a target is left out, 2 could not run.`,
		Example: `  ctrdlint migrate --to 2.3
  ctrdlint migrate --both --to 2.3 --write
  ctrdlint migrate --containerd 1.7.27 --to 2.4 --keep-defaults image/rootfs`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, paths []string) error { return c.run(paths) },
	}
	c.addFlags(cmd)
	cmd.Flags().StringVar(&c.to, "to", "", "the containerd `RELEASE` to write the files for")
	cmd.Flags().BoolVar(&c.goal.Both, "both", false, "keep the old release working too, and leave the pin")
	cmd.Flags().BoolVar(&c.goal.KeepDefaults, "keep-defaults", false, "write down the defaults that would change")
	cmd.Flags().BoolVar(&c.goal.CertsD, "certs-d", false, "turn inline mirrors into hosts.toml files, even where they still work")
	return cmd
}

func (c *migrateCommand) run(paths []string) (err error) {
	if c.to == "" {
		return errors.New("name the release to migrate to, such as --to " + release.Newest().String())
	}
	if c.goal.To, err = release.Parse(c.to); err != nil {
		return fmt.Errorf("--to: %w", err)
	}
	if asked := c.goal.To.StandsInFor(); asked != "" {
		c.notef("containerd %s is newer than this ctrdlint knows, so %s is used instead", asked, c.goal.To)
	}
	found, err := c.load(paths...)
	if err != nil {
		return err
	}
	migration, err := fix.Migrate(found, c.goal, c.fixOptions())
	if err != nil {
		return err
	}
	err = c.deliver(migration.Files, migration.Account(c.printer(), howToPin), paths)
	if len(migration.Nodes) == 0 && len(migration.Skipped) > 0 {
		return errors.New("no target could be migrated")
	}
	return err
}
