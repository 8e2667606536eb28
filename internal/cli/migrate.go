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
		Short: "Rewrite the root file and every drop-in for a newer release",
		Long: `Print a patch that gives every written key its name in a release's config version, with its comments.

Each value that is in effect on the release named by --containerd or the settings is in effect
afterwards, or is listed with its remedy. The defaults that change are listed too.
Exit codes: 0 nothing is lost, 1 a value is lost or the new release has new findings, 2 could not run.`,
		Example: `  ctrdlint migrate --containerd 1.7.27 --to 2.3 image/rootfs
  ctrdlint migrate --to 2.4 --keep-defaults --certs-d --write`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, paths []string) error { return c.run(paths) },
	}
	c.addFlags(cmd)
	cmd.Flags().StringVar(&c.to, "to", "", "the containerd `RELEASE` to write the files for")
	cmd.Flags().BoolVar(&c.goal.KeepDefaults, "keep-defaults", false, "write down the defaults that would change")
	cmd.Flags().BoolVar(&c.goal.CertsD, "certs-d", false, "turn inline mirrors and TLS keys into hosts.toml files")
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
		c.notef("containerd %s is newer than this ctrdlint knows, so %s stands in for it", asked, c.goal.To)
	}
	found, err := c.load(paths...)
	if err != nil {
		return err
	}
	migration, err := fix.Migrate(found, c.goal, c.fixOptions())
	if err != nil {
		return err
	}
	return c.deliver(migration.Files, migration.Account(c.printer(), howToPin), paths)
}
