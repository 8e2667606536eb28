package project

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/pod"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/release"
)

// Run is one target on one release.
type Run struct {
	Target  *Target
	Release release.Release
	Outcome lint.Outcome
	// Result and Findings are set only if the project keeps results. The findings are the
	// run's own, unfolded, without those that were ignored.
	Result   *merge.Result
	Findings []lint.Finding
}

// Checked is what the rules make of a project. Its findings are folded and sorted.
type Checked struct {
	Runs     []Run
	Findings []lint.Finding
	// ByComment, BySettings and ByBaseline are the findings that were ignored.
	ByComment, BySettings, ByBaseline []lint.Finding
}

// Check runs rules on every target and release, on all cores, and applies the
// severities, suppressions and baselines.
func (p *Project) Check(rules []*lint.Rule) (*Checked, error) {
	baselines, err := p.baselines(false)
	if err != nil {
		return nil, err
	}
	return p.check(rules, baselines)
}

// WriteBaseline records the findings of at least a severity as accepted, and returns the file's name.
func (p *Project) WriteBaseline(rules []*lint.Rule, least lint.Severity) (name string, accepted int, err error) {
	baselines, err := p.baselines(true)
	if err != nil {
		return "", 0, err
	}
	if len(baselines) != 1 {
		return "", 0, errors.New("the paths belong to several repositories; name one file for them with --baseline")
	}
	checked, err := p.check(rules, nil)
	if err != nil {
		return "", 0, err
	}
	findings := slices.DeleteFunc(checked.Findings, func(f lint.Finding) bool { return f.Severity < least })
	baselines[0].record(findings)
	return p.ws.name(baselines[0].path), len(findings), baselines[0].write()
}

func (p *Project) check(rules []*lint.Rule, baselines []*baseline) (*Checked, error) {
	silencer, err := newSilencer(p, rules)
	if err != nil {
		return nil, err
	}
	checked := &Checked{}
	for _, target := range p.Targets {
		for _, rel := range target.Releases {
			checked.Runs = append(checked.Runs, Run{Target: target, Release: rel})
		}
	}
	results := make([]runResult, len(checked.Runs))
	inParallel(len(results), func(i int) bool {
		run := &checked.Runs[i]
		if results[i] = run.check(rules, p.KeepResults); run.Release == run.Target.Releases[len(run.Target.Releases)-1] {
			run.Target.files.forget()
		}
		return results[i].err == nil
	})
	starts := make([]*pod.Starts, len(results))
	for i, result := range results {
		if starts[i] = result.starts; result.err != nil {
			return nil, result.err
		}
		target := checked.Runs[i].Target
		target.LoadedFiles, target.LoadedBytes = max(target.LoadedFiles, result.files), max(target.LoadedBytes, result.bytes)
		before := len(checked.Findings)
		if silencer.sort(checked, checked.Runs[i], result); p.KeepResults {
			checked.Runs[i].Findings = slices.Clone(checked.Findings[before:])
		}
	}
	silencer.reportUnused(checked)
	checked.Findings, checked.ByComment, checked.BySettings = lint.Fold(checked.Findings), lint.Fold(checked.ByComment), lint.Fold(checked.BySettings)
	pod.Annotate(checked.Findings, starts)
	for _, b := range baselines {
		silencer.applyBaseline(checked, b)
		for i := range checked.Runs {
			checked.Runs[i].Findings, _, _ = b.split(checked.Runs[i].Findings)
		}
	}
	return checked, nil
}

// runResult is all that is kept of a run, so that many targets take little memory.
type runResult struct {
	findings []lint.Finding
	// comments are those of the node's files.
	comments []lint.Suppression
	partial  bool
	starts   *pod.Starts
	err      error

	files, bytes int
}

func (r *Run) check(rules []*lint.Rule, keepResult bool) runResult {
	result, err := merge.Simulate(r.Target.Node, r.Release)
	if err != nil {
		return runResult{err: err}
	}
	verdict, err := lint.Check(r.Target.Target, result, rules)
	if err != nil {
		return runResult{err: err}
	}
	if r.Outcome = verdict.Outcome; keepResult {
		r.Result = result
	}
	starts, err := pod.StartsOn(r.Target.Target, result, verdict)
	if err != nil {
		return runResult{err: err}
	}
	for i := range verdict.Findings {
		r.Target.nameOwners(&verdict.Findings[i])
	}
	kept := runResult{findings: verdict.Findings, comments: r.Target.comments(result), partial: result.Partial, starts: starts}
	for _, file := range result.Files {
		kept.files, kept.bytes = kept.files+1, kept.bytes+len(file.Source.Data)
	}
	return kept
}

// nameOwners says in a finding whose files take part.
func (t *Target) nameOwners(finding *lint.Finding) {
	if t.Owners == nil {
		return
	}
	first := t.Owner(finding.Span.File)
	owners := []string{first}
	finding.Related = slices.Clone(finding.Related)
	for i, related := range finding.Related {
		if owner := t.Owner(related.Span.File); owner != "" && owner != first {
			finding.Related[i].Message = strings.TrimSpace(fmt.Sprintf("%s (owner: %s)", related.Message, owner))
			if !slices.Contains(owners, owner) {
				owners = append(owners, owner)
			}
		}
	}
	var notes []string
	if first != "" {
		notes = append(notes, "owner: "+first)
	}
	if len(owners) > 1 {
		notes = append(notes, "also involved: "+strings.Join(owners[1:], ", "))
	}
	if len(notes) > 0 && finding.Rule != "owner-override" { // That rule names them itself.
		finding.Message += " [" + strings.Join(notes, "; ") + "]"
	}
}

// comments returns the suppressions in the files that a run has read.
func (t *Target) comments(result *merge.Result) []lint.Suppression {
	var found []lint.Suppression
	scanned := map[string]bool{}
	for _, file := range slices.Concat(result.Files, result.Strays) {
		scanned[file.Source.Path] = true
		found = append(found, lint.Suppressions(file.Source)...)
	}
	for _, nodePath := range t.files.openedFiles() {
		if !scanned[nodePath] && path.Base(nodePath) == hostsFile {
			_, data, _ := nodefs.New(t.files).ReadFile(nodePath) // A rule has reported a file that cannot be read.
			found = append(found, lint.Suppressions(t.Source(nodePath, data))...)
		}
	}
	return found
}
