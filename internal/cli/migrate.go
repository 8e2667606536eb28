package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ctrdlint/internal/fix"
	"ctrdlint/internal/keys"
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
	cmd.Flags().BoolVar(&c.goal.CertsD, "certs-d", false, "turn inline mirrors and TLS settings into hosts.toml files")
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
	for _, node := range migration.Nodes {
		if len(migration.Files) > 0 || node.From != c.goal.To {
			c.describe(node)
		}
	}
	if err := c.deliver(migration.Files, paths); err != nil {
		return err
	}
	for _, node := range migration.Nodes {
		c.advise(node)
	}
	if len(migration.Files) == 0 {
		c.notef("no file needs to change for containerd %s", c.goal.To)
	}
	if slices.ContainsFunc(migration.Nodes, func(node fix.Node) bool {
		return len(node.Findings) > 0 || slices.ContainsFunc(node.Lost, func(lost fix.Loss) bool { return !lost.Idle })
	}) {
		return errFindings
	}
	return nil
}

func (c *migrateCommand) describe(node fix.Node) {
	c.sayf("%s: from containerd %s to %s, config version %d", node.Target.Name, node.From, c.goal.To, node.Version)
	var lost, idle, displaced, pinned [][]string
	var previous []string // The table of the last idle key, whose row the next of that table joins.
	for _, each := range node.Lost {
		switch name := keys.Short(each.Key); {
		case !each.Idle:
			lost = append(lost, []string{each.Span.String(), name + " = " + c.value(each.Key, each.Data), each.Remedy})
		case previous != nil && slices.Equal(previous, each.Key[:len(each.Key)-1]):
			idle[len(idle)-1][1] += ", " + each.Key.Last()
		default:
			idle, previous = append(idle, []string{each.Span.String(), name}), each.Key[:len(each.Key)-1]
		}
	}
	for _, span := range node.Displaced {
		displaced = append(displaced, []string{span.String()})
	}
	for _, each := range node.Pinned {
		pinned = append(pinned, []string{keys.Short(each.Key), c.value(each.Key, each.Before) + ", not " + c.value(each.Key, each.After)})
	}
	c.section("no equivalent, so now a comment", lost)
	c.section("no equivalent, and removed, as they only repeat a default", idle)
	c.section("not in effect, and now a comment, as they would override a value that is", displaced)
	c.section("written before, and in effect only now", c.effectRows(node.Revived))
	c.section("pulls that go elsewhere", c.effectRows(node.Routes))
	c.section("written down, to keep their value", pinned)
	heading := "defaults that change (--keep-defaults pins all that it can)"
	if c.goal.KeepDefaults {
		heading = "defaults that change, and cannot be pinned"
	}
	c.section(heading, c.effectRows(node.Defaults))
}

func (c *migrateCommand) advise(node fix.Node) {
	for _, finding := range node.Findings {
		c.noteLeft(finding, "")
	}
	if len(node.Unedited) > 0 {
		c.notef("left as it is: %s", strings.Join(node.Unedited, "; "))
	}
	switch {
	case node.From == c.goal.To:
	case !node.Target.Pinned:
		c.notef("no release is named, so the values to keep are those on containerd %s; %s", node.From, howToPin)
	case !slices.Contains(node.Target.Releases, node.From):
		c.notef("the named release cannot read these files, so the values to keep are those on containerd %s", node.From)
	case !node.Target.Pin.IsZero():
		c.notef("%s names the old release; change it together with the files", node.Target.Pin)
	}
}
