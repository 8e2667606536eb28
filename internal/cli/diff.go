package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"ctrdlint/internal/diff"
	"ctrdlint/internal/discover"
	"ctrdlint/internal/engine"
	"ctrdlint/merge/release"
	"ctrdlint/rules"
)

// diffCommand holds the flags of `diff`.
type diffCommand struct {
	*app
	format   *choice
	base, to string
	exitCode bool
}

func newDiffCommand(a *app) *cobra.Command {
	c := &diffCommand{app: a, format: newChoice(diff.Formats()...)}
	cmd := &cobra.Command{
		Use:   "diff {OLD NEW | --base REF [PATH] | --to RELEASE [PATH] | --with... [PATH] | --without... [PATH]}",
		Short: "Show what a change or an upgrade does to the node",
		Long: `Compare what containerd runs with before and after a change, worst first.

--with and --without are the change if no other is given. Otherwise they apply to both sides.
Exit codes: 0 compared, 1 --exit-code is given and something is listed, 2 could not run.`,
		Example: `  ctrdlint diff --base origin/main --format markdown
  ctrdlint diff --containerd 1.7.27 --to 2.3 image/rootfs
  ctrdlint diff --with nvidia.toml=/etc/containerd/conf.d/99-nvidia.toml
  ctrdlint diff old/rootfs new/rootfs`,
		Args:                  cobra.MaximumNArgs(2),
		DisableFlagsInUseLine: true,
		RunE:                  func(_ *cobra.Command, paths []string) error { return c.run(paths) },
	}
	flags := cmd.Flags()
	flags.StringVar(&c.base, "base", "", "compare the working tree with the merge base of HEAD and `REF`")
	flags.StringVar(&c.to, "to", "", "run the new side on containerd `RELEASE`")
	flags.Var(c.format, "format", "how to write the report")
	flags.BoolVar(&c.exitCode, "exit-code", false, "exit with 1 if there are differences")
	return cmd
}

func (c *diffCommand) run(paths []string) error {
	var sides diff.Sides
	var err error
	switch {
	case c.base != "" && len(paths) == 2:
		return errors.New("--base takes one PATH; leave it out to compare OLD with NEW")
	case c.base != "":
		result, done, err := c.checkAgainst(c.base, engine.Options{Paths: paths})
		if err != nil {
			return err
		}
		defer done()
		sides.Before, sides.After = result.Base.Set, result.Set
	case len(paths) == 2:
		sides.Roots = paths
		if sides.Before, err = c.load(paths[0]); err == nil {
			sides.After, err = c.load(paths[1])
		}
	default:
		sides.Before, sides.After, err = c.loadOneTree(paths)
	}
	if err != nil {
		return err
	}
	return c.compare(sides)
}

func (c *diffCommand) compare(sides diff.Sides) error {
	if c.to != "" {
		var err error
		if sides.To, err = release.Parse(c.to); err != nil {
			return err
		}
		if asked := sides.To.StandsInFor(); asked != "" {
			c.notef("containerd %s is newer than this ctrdlint knows, so %s is used instead", asked, sides.To)
		}
	}
	for _, notice := range sides.After.ReleaseNotices() {
		c.notef("%s", notice)
	}
	changes, err := diff.Run(sides, rules.All(), c.printer())
	if err != nil {
		return err
	}
	if err := changes.Write(c.stdout, c.format.value); err != nil {
		return err
	}
	if c.exitCode && !changes.IsEmpty() {
		return errFindings
	}
	return nil
}

// loadOneTree returns the sides of a change that the flags alone describe.
func (c *diffCommand) loadOneTree(paths []string) (before, after *discover.Set, err error) {
	if c.to == "" && len(c.options.With)+len(c.options.Without) == 0 {
		return nil, nil, errors.New("nothing to compare: give OLD and NEW, --base REF, --to RELEASE, --with or --without")
	}
	if after, err = c.load(paths...); err != nil || c.to != "" {
		return after, after, err
	}
	bare := *c.app
	bare.options.With, bare.options.Without = nil, nil
	before, err = bare.load(paths...)
	return before, after, err
}
