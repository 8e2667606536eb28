package diff

import (
	"context"
	"errors"
	"path"
	"slices"

	"ctrdlint/internal/check"
	"ctrdlint/internal/host"
	"ctrdlint/internal/host/gitfs"
	"ctrdlint/internal/target"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/release"
	"ctrdlint/merge/source"
)

// Base is the merge base of a ref and HEAD, with the targets that it has by its own settings.
type Base struct {
	*target.Set
	// Problem says why the base cannot be read, so that everything counts as new. It is nil otherwise.
	Problem error

	commit    *gitfs.Base
	workspace *host.Workspace
}

// OpenBase loads the targets at some paths from the merge base of a ref and HEAD. The caller must close it.
func OpenBase(ctx context.Context, ws *host.Workspace, ref string, paths []string, options target.Options) (*Base, error) {
	if slices.ContainsFunc(paths, host.IsStream) {
		return nil, errors.New("--base needs a PATH in a git checkout, not standard input")
	}
	commit, err := gitfs.OpenBase(ctx, folderOf(ws, paths), ref)
	if err != nil {
		return nil, err
	}
	base := &Base{commit: commit, workspace: ws.Snapshot(commit.Top, commit)}
	base.Set, err = target.Load(base.workspace, paths, options)
	if err != nil { // Giving up here would block the very change that fixes the base.
		base.Set = target.Empty(base.workspace)
		if !errors.Is(err, target.ErrNothingToCheck) {
			base.Problem = err
		}
	}
	return base, nil
}

// Close ends the git processes.
func (b *Base) Close() { b.commit.Close() }

// folderOf returns the nearest existing folder of the first path, which decides the repository.
func folderOf(ws *host.Workspace, paths []string) string {
	if len(paths) == 0 {
		return ws.Dir()
	}
	for folder := ws.Abs(paths[0]); ; folder = path.Dir(folder) {
		if resolved, mode, err := ws.Locate(folder); err == nil && mode.IsDir() || folder == "/" {
			return resolved
		}
	}
}

func (b *Base) content(name string) []byte {
	file, err := b.workspace.ReadInput(name)
	if err != nil {
		return nil
	}
	return file.Data
}

// KeepNew drops from a check the findings that the base has too, and anchors the others on changed
// lines. It returns the number dropped. The check must have kept its results.
func (b *Base) KeepNew(after *target.Set, checked *check.Result, options check.Options) int {
	before := b.check(after, options)
	edits := NewEdits(b.content)
	fresh := Unseen(withoutUnchecked(checked.Loose), before.Loose)
	fresh = append(fresh, changedUnchecked(checked.Findings, before.Findings)...)
	anchored := slices.Clone(fresh)

	counterparts := map[string]string{}
	for _, match := range matchTargets(b.Targets, after.Targets, nil) {
		if match.before != nil && match.after != nil {
			counterparts[match.after.Name] = match.before.Name
		}
	}
	earlier := map[replayID]*check.Replay{}
	for i, replay := range before.Replays {
		earlier[idOf(replay.Target.Name, replay.Release)] = &before.Replays[i]
	}
	for _, replay := range checked.Replays {
		unseen := newIn(&replay, earlier[idOf(counterparts[replay.Target.Name], replay.Release)])
		culprit := edits.Culprit(replay.Result, replay.Target.Pin)
		if replay.Result.Partial && len(unseen) == 0 && !culprit.IsZero() {
			unseen = append(unseen, blindSpot(&replay, culprit))
		}
		for _, finding := range unseen {
			fresh, anchored = append(fresh, finding), append(anchored, edits.Anchor(finding, culprit))
		}
	}
	existing := max(0, len(checked.Findings)-len(lint.Fold(fresh)))
	checked.Findings = lint.Fold(anchored)
	return existing
}

// check runs the rules on the base. A target runs on the release of its counterpart unless both name
// theirs, since a change that adds or drops a pin upgrades nothing.
func (b *Base) check(after *target.Set, options check.Options) *check.Result {
	var targets []*target.Target
	for _, match := range matchTargets(b.Targets, after.Targets, nil) {
		switch {
		case match.before == nil:
		case match.after == nil || match.before.Pinned && match.after.Pinned:
			targets = append(targets, match.before)
		default:
			targets = append(targets, match.before.On(match.after.Releases...))
		}
	}
	set := *b.Set
	set.Targets, options.KeepResults, options.Watch = targets, true, nil
	checked, err := check.Run(&set, options)
	if err != nil {
		b.Problem = err
		return &check.Result{}
	}
	return checked
}

// replayID is a target on a line of releases. The base has seen a finding only on the lines that it ran on.
type replayID struct {
	target       string
	major, minor int
}

func idOf(name string, rel release.Release) replayID {
	major, minor, _ := rel.Number()
	return replayID{name, major, minor}
}

// newIn returns the findings of a replay that its counterpart on the base, which may be nil, does not excuse.
func newIn(after, before *check.Replay) []lint.Finding {
	findings := withoutUnchecked(after.Findings)
	if before == nil {
		return findings
	}
	wasWritten, isWritten := newLedger(before.Result), newLedger(after.Result)
	hasStopped := func(write *merge.Write) bool {
		return wasWritten.live[meaningOf(write)] && !isWritten.live[meaningOf(write)]
	}
	var others, fresh []lint.Finding
	for _, finding := range findings {
		worsensStart := isWorse(after.Outcome, before.Outcome) && finding.Outcome == after.Outcome
		if worsensStart || finding.Severity > lint.Note && slices.ContainsFunc(finding.Writes, hasStopped) {
			fresh = append(fresh, finding)
		} else {
			others = append(others, finding)
		}
	}
	return append(fresh, Unseen(others, before.Findings)...)
}

// isWorse reports whether a start is known to end worse than it did.
func isWorse(after, before lint.Outcome) bool {
	return after != lint.OK && after != lint.Unknown && (after > before || before == lint.Unknown)
}

// blindSpot is the finding for a change to a node of which a file does not load, so that most rules did not run.
func blindSpot(replay *check.Replay, change source.Span) lint.Finding {
	return lint.Finding{
		Rule: check.NotChecked.ID, Severity: lint.Warning, Span: change,
		Releases: []string{replay.Release.String()}, Targets: []string{replay.Target.Name},
		Message: "this change was not checked, because a file of the node does not load, here or on the base",
		Help:    "run `ctrdlint check` without --base, and fix that file first",
	}
}
