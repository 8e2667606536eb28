// Package engine is the one way in: every command, the language server and the playground call Check.
package engine

import (
	"cmp"
	"context"
	"errors"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/check"
	"ctrdlint/internal/diff"
	"ctrdlint/internal/discover"
	"ctrdlint/internal/pod"
	"ctrdlint/internal/report"
	"ctrdlint/internal/snapshot"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

// Options say what to check, and how.
type Options struct {
	discover.Options
	// Paths are as the user typed them. With none, it is the working directory.
	Paths []string
	// Rules are those to run. With none, Check finds the targets and their releases and judges nothing.
	Rules []*lint.Rule
	// Baseline is a file to use in place of the settings' baseline.
	Baseline string
	// Before is an earlier commit. If it is set, only the findings that it lacks are reported.
	Before *snapshot.Commit
	// Progress is told of each replay that is planned or done. It may be nil, and is called from several goroutines.
	Progress func(done, planned int)
}

// Result is the targets of a snapshot, and what the rules make of them.
type Result struct {
	*discover.Set
	// Base has the targets of Options.Before. It is nil without one, or if no file that matters has changed since.
	Base *diff.Base
	// Checked and Report are nil if no rules were given.
	Checked *check.Result
	Report  *report.Report
}

// Check finds the nodes that some files build, and judges each on its releases. It stops soon after the context
// ends. A panic costs only the target or the file in which it happens, and is reported there.
func Check(ctx context.Context, files *snapshot.Snapshot, options Options) (*Result, error) {
	result := &Result{}
	options.Cache = cmp.Or(options.Cache, &plan.Cache{})
	if options.Before != nil {
		if unchanged := checkUnchanged(ctx, files, options); unchanged != nil {
			return unchanged, nil
		}
		before, err := options.Before.Files()
		if err != nil {
			return nil, err
		}
		result.Base = diff.LoadBase(ctx, before, options.Paths, options.Options)
		options.Base = result.Base.Set
	}
	var err error
	result.Set, err = discover.Load(ctx, files, options.Paths, options.Options)
	var nothing error
	if errors.Is(err, discover.ErrNothingToCheck) && result.Base != nil && !result.Base.IsEmpty() {
		result.Set, nothing, err = result.Base.Emptied(files), err, nil // That every config is gone is the change to report.
	}
	if err == nil && len(options.Rules) > 0 {
		if err = result.Judge(options); err == nil && len(result.Checked.Findings) == 0 {
			err = nothing
		}
	}
	if err != nil {
		return nil, err
	}
	return result, nil
}

// Judge runs the rules on the result's targets, and fills in Checked and Report.
func (r *Result) Judge(options Options) error { return r.judge(options, r.Base != nil) }

func (r *Result) judge(options Options, keepResults bool) error {
	progress, fleet := options.Progress, &pod.Fleet{}
	if progress == nil {
		progress = func(int, int) {}
	}
	for _, t := range r.Targets {
		progress(0, len(t.Releases))
	}
	how := check.Options{
		Rules: options.Rules, Baseline: options.Baseline, OtherSeries: true, KeepResults: keepResults,
		Watch: func(index int, node *lint.Target, result *merge.Result, verdict lint.Verdict) error {
			progress(1, 0)
			return fleet.Watch(index, node, result, verdict)
		},
	}
	checked, err := check.Run(r.Set, how)
	if err != nil {
		return err
	}
	fleet.Annotate(checked.Findings)
	existing, silenced := 0, []lint.Finding(nil)
	if r.Base != nil {
		existing, silenced = r.Base.KeepNew(r.Set, checked, how)
	}
	checked.NameHosts()
	r.Checked, r.Report = checked, summarize(r.Set, checked)
	r.Report.Ignored.Existing, r.Report.Silenced = existing, silenced
	return nil
}
