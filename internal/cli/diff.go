package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"ctrdlint/internal/check"
	"ctrdlint/internal/diff"
	"ctrdlint/internal/target"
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
		Short: "Show what a change or an upgrade really does to the node",
		Long: `Compare what containerd runs with before and after a change, worst first.

Alone, --with and --without are the change. Beside another one, they apply to both sides.
Exit codes: 0, or with --exit-code 1 if anything is listed; 2 could not run.`,
		Example: `  ctrdlint diff --base origin/main --format markdown
  ctrdlint diff --containerd 1.7.27 --to 2.3 image/rootfs
  ctrdlint diff --with nvidia.toml=/etc/containerd/conf.d/99-nvidia.toml
  ctrdlint diff old/rootfs new/rootfs`,
		Args:                  cobra.MaximumNArgs(2),
		DisableFlagsInUseLine: true,
		RunE:                  func(cmd *cobra.Command, paths []string) error { return c.run(cmd.Context(), paths) },
	}
	flags := cmd.Flags()
	flags.StringVar(&c.base, "base", "", "compare the working tree with the merge base of HEAD and `REF`")
	flags.StringVar(&c.to, "to", "", "run the new side on containerd `RELEASE`")
	flags.Var(c.format, "format", "how to write the report")
	flags.BoolVar(&c.exitCode, "exit-code", false, "exit with 1 if there are differences")
	return cmd
}

func (c *diffCommand) run(ctx context.Context, paths []string) error {
	var before, after *target.Set
	var err error
	switch {
	case c.base != "" && len(paths) == 2:
		return errors.New("--base takes one PATH; leave it out to compare OLD with NEW")
	case c.base != "":
		var base *baseCommit
		if base, err = c.openBase(ctx, c.base, paths); err != nil {
			return err
		}
		defer base.Close()
		before = base.project
		if after, err = c.load(paths...); errors.Is(err, target.ErrNothingToCheck) && len(before.Targets) > 0 {
			after, err = &target.Set{}, nil
		}
	case len(paths) == 2:
		if before, err = c.load(paths[0]); err == nil {
			after, err = c.load(paths[1])
		}
	default:
		before, after, err = c.loadOneTree(paths)
	}
	if err != nil {
		return err
	}
	return c.compare(before, after, matchTargets(before.Targets, after.Targets, paths))
}

// loadOneTree returns the sides of a change that the flags alone describe.
func (c *diffCommand) loadOneTree(paths []string) (before, after *target.Set, err error) {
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

func (c *diffCommand) compare(before, after *target.Set, matches []targetMatch) error {
	plans, err := c.plan(matches)
	if err != nil {
		return err
	}
	runs := map[runID]*diff.Side{}
	for i, side := range []*target.Set{before, after} {
		if i == 1 && after == before || len(side.Targets) == 0 {
			continue
		}
		checked, err := check.Run(side, check.Options{Rules: rules.All(), KeepResults: true})
		if err != nil {
			return err
		}
		for _, run := range checked.Replays {
			runs[runID{run.Target, run.Release}] = &diff.Side{Node: run.Variants[0].Node, Result: run.Result, Outcome: run.Outcome, Findings: run.Findings}
		}
	}
	pairs := make([]diff.Pair, len(plans))
	for i, planned := range plans {
		pairs[i] = diff.Pair{Name: planned.name, Before: runs[planned.before], After: runs[planned.after]}
	}
	changes := diff.Compare(pairs, c.options.ShowSecrets)
	if err = changes.Write(c.stdout, c.format.value, c.color()); err == nil && c.exitCode && !changes.IsEmpty() {
		return errFindings
	}
	return err
}

// runID is a target on a release. Its target is nil for the side that lacks one.
type runID struct {
	target  *target.Target
	release release.Release
}

type plannedPair struct {
	name          string
	before, after runID
}

// plan says which runs to compare, and leaves each target with the releases that those need.
func (c *diffCommand) plan(matches []targetMatch) ([]plannedPair, error) {
	to, err := c.upgrade()
	if err != nil {
		return nil, err
	}
	var plans []plannedPair
	for _, match := range matches {
		from, onto := c.releasesOf(match.before, match.after), c.releasesOf(match.after, match.before)
		if to != nil {
			onto = to
		}
		if match.before == nil {
			from = onto
		} else if match.after == nil {
			onto = from
		}
		for _, releases := range diff.PairReleases(from, onto) {
			plans = append(plans, plannedPair{match.name, runID{match.before, releases[0]}, runID{match.after, releases[1]}})
		}
	}
	planned, restarted := map[runID]bool{}, map[*target.Target]bool{}
	for _, pair := range plans {
		for _, run := range []runID{pair.before, pair.after} {
			if run.target == nil || planned[run] {
				continue
			}
			if !restarted[run.target] {
				run.target.Releases = nil
			}
			planned[run], restarted[run.target] = true, true
			run.target.Releases = append(run.target.Releases, run.release)
		}
	}
	return plans, nil
}

// upgrade returns the release of --to, or nil.
func (c *diffCommand) upgrade() ([]release.Release, error) {
	if c.to == "" {
		return nil, nil
	}
	to, err := release.Parse(c.to)
	if asked := to.StandsInFor(); asked != "" {
		c.notef("containerd %s is newer than this ctrdlint knows, so %s stands in for it", asked, to)
	}
	return []release.Release{to}, err
}

// releasesOf returns a side's pin. Lacking one it takes the other side's, since a change that
// adds or drops a pin upgrades nothing.
func (c *diffCommand) releasesOf(target, other *target.Target) []release.Release {
	switch {
	case target == nil:
		return nil
	case target.Pinned:
		return target.Releases
	case other != nil && other.Pinned:
		return other.Releases
	default:
		return []release.Release{c.newest(target)}
	}
}
