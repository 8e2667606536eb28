package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"ctrdlint/internal/check"
	"ctrdlint/internal/diff"
	"ctrdlint/internal/host"
	"ctrdlint/internal/host/gitfs"
	"ctrdlint/internal/target"
	"ctrdlint/lint"
)

// baseCommit is the merge base of --base, with the targets that it has by its own settings.
type baseCommit struct {
	*gitfs.Base
	workspace *host.Workspace
	project   *target.Set
}

func (a *app) openBase(ctx context.Context, ref string, paths []string) (*baseCommit, error) {
	ws, err := a.workspace()
	if err != nil {
		return nil, err
	}
	if slices.Contains(paths, "-") {
		return nil, errors.New("--base needs a PATH in a git checkout, not standard input")
	}
	commit, err := gitfs.OpenBase(ctx, folderOf(paths), ref)
	if err != nil {
		return nil, err
	}
	base := &baseCommit{Base: commit, workspace: ws.Snapshot(commit.Top, commit)}
	if base.project, err = target.Load(base.workspace, paths, a.options); err != nil {
		// Giving up here would block the very change that mends the base.
		if base.project = (&target.Set{}); !errors.Is(err, target.ErrNothingToCheck) {
			a.notef("everything counts as new, since the base cannot be read: %v", err)
		}
	}
	return base, nil
}

// folderOf returns the nearest existing folder of the first path, which decides the repository.
func folderOf(paths []string) string {
	if len(paths) == 0 {
		return "."
	}
	folder := paths[0]
	for ; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if info, err := os.Stat(folder); err == nil && info.IsDir() {
			break
		}
	}
	return folder
}

func (b *baseCommit) content(name string) []byte {
	file, err := b.workspace.ReadInput(name)
	if err != nil {
		return nil
	}
	return file.Data
}

// keepNew drops the findings that the base has too, and anchors the others on changed lines.
// It returns the number dropped. The project must have kept its results.
func (c *checkCommand) keepNew(ctx context.Context, paths []string, found *target.Set, checked *check.Result) (int, error) {
	base, err := c.openBase(ctx, c.base, paths)
	if err != nil {
		return 0, err
	}
	defer base.Close()
	before, aboutSettings := c.findingsOf(base.project)
	counterparts := map[*target.Target]*target.Target{}
	for _, match := range matchTargets(base.project.Targets, found.Targets, nil) {
		counterparts[match.after] = match.before
	}

	edits := diff.NewEdits(base.content)
	fresh := diff.Unseen(ownFindings(checked), aboutSettings)
	anchored := slices.Clone(fresh)
	for _, run := range checked.Replays {
		unseen := diff.Unseen(run.Findings, before[counterparts[run.Target]])
		if len(unseen) == 0 {
			continue
		}
		culprit := edits.Culprit(run.Result, run.Target.Pin)
		for _, finding := range unseen {
			fresh, anchored = append(fresh, finding), append(anchored, edits.Anchor(finding, culprit))
		}
	}
	existing := max(0, len(checked.Findings)-len(lint.Fold(fresh)))
	checked.Findings = lint.Fold(anchored)
	return existing, nil
}

// findingsOf checks the base, and returns its findings by target, and those about its suppressions.
func (c *checkCommand) findingsOf(base *target.Set) (map[*target.Target][]lint.Finding, []lint.Finding) {
	if len(base.Targets) == 0 {
		return nil, nil
	}
	options := c.checkOptions()
	options.KeepResults = true
	checked, err := check.Run(base, options)
	if err != nil {
		c.notef("everything counts as new, since the base cannot be read: %v", err)
		return nil, nil
	}
	byTarget := map[*target.Target][]lint.Finding{}
	for _, run := range checked.Replays {
		byTarget[run.Target] = append(byTarget[run.Target], run.Findings...)
	}
	return byTarget, ownFindings(checked)
}

// ownFindings returns the findings that belong to no run.
func ownFindings(checked *check.Result) []lint.Finding {
	own := check.Rules()
	return slices.DeleteFunc(slices.Clone(checked.Findings), func(finding lint.Finding) bool {
		return !slices.ContainsFunc(own, func(rule *lint.Rule) bool { return rule.ID == finding.Rule })
	})
}

// targetMatch is a target on both sides, or nil on the side that lacks it.
type targetMatch struct {
	name          string
	before, after *target.Target
}

// matchTargets pairs targets by name. If there are two paths, a name counts from its side's.
func matchTargets(before, after []*target.Target, paths []string) []targetMatch {
	if len(before) == 1 && len(after) == 1 {
		return []targetMatch{{after[0].Name, before[0], after[0]}}
	}
	nameOf := func(target *target.Target, side int) string {
		if len(paths) == 2 {
			root, _ := filepath.Abs(paths[side])
			own, _ := filepath.Abs(target.Name)
			if name, err := filepath.Rel(root, own); err == nil && filepath.IsLocal(name) {
				return name
			}
		}
		return target.Name
	}
	var matches []targetMatch
	index := map[string]int{}
	for _, target := range after {
		index[nameOf(target, 1)] = len(matches)
		matches = append(matches, targetMatch{name: nameOf(target, 1), after: target})
	}
	for _, target := range before {
		if at, kept := index[nameOf(target, 0)]; kept {
			matches[at].before = target
		} else {
			matches = append(matches, targetMatch{name: nameOf(target, 0), before: target})
		}
	}
	return matches
}
