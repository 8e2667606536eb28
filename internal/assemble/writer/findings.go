package writer

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/cri"
	"ctrdlint/internal/text"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

// This file fits the findings of the other rules, which know nothing of writers, to a node that has some.

// site is a rule at a line of the repository.
type site struct {
	rule string
	line
}

func siteOf(finding lint.Finding) site { return site{finding.Rule, lineOf(finding.Span)} }

func isOwn(finding lint.Finding) bool {
	return slices.ContainsFunc(Rules(), func(rule *lint.Rule) bool { return rule.ID == finding.Rule })
}

// Attribute leaves out the findings that only repeat another for a writer's copy, or that the writers' rules tell
// better. It names the writer in those that are its doing. It must come before findings move to their origins.
func Attribute(node *plan.Machine, findings []lint.Finding) []lint.Finding {
	runs := runsOf(node)
	if len(runs) == 0 {
		return findings
	}
	told, seen := map[*merge.Write]bool{}, map[site]bool{}
	for _, finding := range findings {
		for _, write := range finding.Writes {
			told[write] = told[write] || isOwn(finding)
		}
		seen[siteOf(finding)] = seen[siteOf(finding)] || makerOf(finding, runs) == nil
	}
	var kept []lint.Finding
	for _, finding := range findings {
		r := cmp.Or(makerOf(finding, runs), victimOf(finding, runs))
		switch {
		case isOwn(finding):
			r = runOf(finding, runs)
		case finding.Outcome == lint.OK && slices.ContainsFunc(finding.Writes, func(write *merge.Write) bool { return told[write] }):
			continue
		case r == nil:
		case makerOf(finding, runs) == nil:
			r.explainWipe(&finding)
		case finding.Outcome == lint.OK && (seen[siteOf(finding)] || r.isNoise(finding, runs)):
			continue
		default:
			seen[siteOf(finding)] = isAuthored(finding.Span, runs)
			r.explainOwnText(&finding, runs)
		}
		if r != nil && r.doubt != "" {
			finding.When = r.doubt
		}
		kept = append(kept, finding)
	}
	return kept
}

// makerOf returns the run that has written the place of a finding, or nil.
func makerOf(finding lint.Finding, runs []*run) *run {
	for _, r := range slices.Backward(runs) {
		isOwnText := func(piece text.Piece) bool { return r.wrote(piece) || piece.Kind == text.Builtin && piece.Via == r.At }
		isInHandler := func(write *merge.Write) bool {
			return write.Span == finding.Span && slices.Contains(r.handlers, cri.HandlerOf(write.Key))
		}
		if r.owns(finding.Span) || slices.ContainsFunc(text.Of(finding.Span), isOwnText) ||
			slices.ContainsFunc(finding.Writes, isInHandler) {
			return r
		}
	}
	return nil
}

// victimOf returns the run whose handlers a finding says are wiped by a later file, or nil.
func victimOf(finding lint.Finding, runs []*run) *run {
	for _, r := range slices.Backward(runs) {
		if slices.ContainsFunc(finding.Writes, func(write *merge.Write) bool {
			return write.Fate == merge.PluginReplaced && slices.Contains(r.changed, write.Span.File.Path) &&
				slices.Contains(r.handlers, cri.HandlerOf(write.Key))
		}) {
			return r
		}
	}
	return nil
}

// runOf returns the run that a finding of the writers' own rules is about. Each names its line.
func runOf(finding lint.Finding, runs []*run) *run {
	for _, r := range runs {
		isHere := func(related lint.Related) bool { return lineOf(related.Span) == lineOf(r.At) }
		if lineOf(finding.Span) == lineOf(r.At) || slices.ContainsFunc(finding.Related, isHere) {
			return r
		}
	}
	return nil
}

// isNoise reports whether a finding in the program's text is about the way in which it always works.
func (r *run) isNoise(finding lint.Finding, runs []*run) bool {
	isInHostsDir := r.mirror != nil && strings.HasPrefix(finding.Span.File.Path, path.Clean(r.mirror.dir.data)+"/")
	// What its files replace, and whether they are read, is for the writers' own rules to say.
	isToldBetter := func(write *merge.Write) bool { return r.beats(write) || write.Fate == merge.NeverImported }
	isOfNoAuthor := !isAuthored(finding.Span, runs) &&
		(finding.Severity == lint.Note || text.Of(finding.Span).IsBuiltin() || len(finding.Writes) > 0 &&
			!slices.ContainsFunc(finding.Writes, func(write *merge.Write) bool { return isAuthored(write.Span, runs) }))
	return isInHostsDir || isOfNoAuthor || slices.ContainsFunc(finding.Writes, isToldBetter)
}

// explainWipe names the writer in a finding on the user's file that wipes its work.
func (r *run) explainWipe(finding *lint.Finding) {
	output := cmp.Or(cmp.Or(r.own...), r.config)
	finding.Message += ", among them the handlers that " + r.title + " writes to " + output
	finding.Help = fmt.Sprintf(cmp.Or(r.reorder, "move this table into the main config file, which %s is a copy of"), output)
	if len(r.own) == 0 {
		finding.Help = "move this table into " + r.config + ": containerd 1.x takes all of a plugin's values from the " +
			"last file that names it"
	}
}

// explainOwnText names the writer in a finding on its text, which nobody can edit there.
func (r *run) explainOwnText(finding *lint.Finding, runs []*run) {
	if isAuthored(finding.Span, runs) {
		if finding.Outcome != lint.OK {
			finding.Related = append(slices.Clip(finding.Related), see(r.At, r.title+" copies this line to "+finding.Span.File.Path)...)
		}
		return
	}
	finding.Message = "in what " + r.title + " writes, " + finding.Message
	finding.Help = "it builds on the config that it finds in " + r.config + ", so change that: " + finding.Help
	if file, _ := r.before.File(r.config); !file.Text.Origin().IsZero() {
		origin := file.Text.Origin()
		finding.Related = append(slices.Clip(finding.Related), see(origin.File.Line(origin.Line()), "the config that it finds")...)
	}
}

// Stage is what the rules make of a node at some point of its life.
type Stage struct {
	Node     *plan.Machine
	Findings []lint.Finding
	Outcome  lint.Outcome
	// HasAssumedConfig says that the repository lacks the node's main config file.
	HasAssumedConfig bool
}

// Join returns the findings and the outcome of a node that boots as before, and runs as after once its cluster's
// writers have done their work. isPinned says that containerd's release is known, and no mere guess.
func Join(before, after Stage, isPinned bool) ([]lint.Finding, lint.Outcome) {
	runs := runsOf(after.Node)[len(runsOf(before.Node)):]
	findings, isOld := make([]lint.Finding, 0, len(after.Findings)), make([]bool, len(after.Findings))
	for _, old := range before.Findings {
		at := -1
		for i, finding := range after.Findings {
			if isSame(old, finding) {
				at, isOld[i] = i, true
			}
		}
		switch {
		case at >= 0 && isAboutGoal(old), at >= 0 && isWorse(after.Findings[at], old):
			findings = append(findings, after.Findings[at])
		case at >= 0 || !isAboutGoal(old):
			findings = append(findings, old)
		case doubtOf(runs) != "":
			old.When = "no operator makes up for it"
			findings = append(findings, lint.Grade(old))
		}
	}
	outcome := after.Outcome
	for i, finding := range after.Findings {
		if isOld[i] || finding.Severity == lint.Note && !isOwn(finding) && finding.Rule != "not-checked" {
			continue
		}
		r := runOf(finding, runs)
		switch {
		case finding.When != "":
		case !isOwn(finding) && finding.Rule != "not-checked" && makerOf(finding, runs) == nil && victimOf(finding, runs) == nil:
			finding.When = doubtOf(runs)
			mentionAll(&finding, runs)
		case r != nil && finding.Rule == fails.ID && r.failure.onRelease && !isPinned:
			finding.When = "the node runs containerd " + finding.Releases[0]
		}
		if before.HasAssumedConfig && finding.Lacks != nil && finding.Severity > lint.Note {
			finding.When = cmp.Or(finding.When, "the node's own config.toml does not make up for it")
		}
		if finding.When != "" && finding.Outcome == outcome {
			outcome = before.Outcome
		}
		findings = append(findings, lint.Grade(finding))
	}
	return findings, cmp.Or(before.Outcome, outcome)
}

// AddCase weighs the findings of a node against those that it has with one more install, or another one. It returns
// the first, of which those that the install mends hold only without it, and the new ones among the second.
func AddCase(own, with []lint.Finding, install Placed) (kept, added []lint.Finding) {
	title := programNamed(install.Name).title
	for _, finding := range own {
		isStill := slices.ContainsFunc(with, func(other lint.Finding) bool { return isSame(finding, other) })
		if !isStill && install.When != "" && isAboutGoal(finding) {
			finding.When = cmp.Or(finding.When, title+" does not run on this node")
		}
		kept = append(kept, lint.Grade(finding))
	}
	for _, finding := range with {
		if !slices.ContainsFunc(own, func(old lint.Finding) bool { return isSame(old, finding) }) {
			finding.When = cmp.Or(install.When, finding.When)
			added = append(added, lint.Grade(finding))
		}
	}
	return kept, added
}

// isSame reports whether two findings on either side of the writers have one cause.
func isSame(old, finding lint.Finding) bool {
	isMoved := old.Subject != "" && old.Subject == finding.Subject && old.Message == finding.Message
	return old.Rule == finding.Rule && (isMoved || siteOf(old) == siteOf(finding) && old.Subject == finding.Subject)
}

// isWorse reports whether the writers have added to what a finding costs.
func isWorse(finding, old lint.Finding) bool {
	losesHandlers := func(related lint.Related) bool {
		isListed := func(other lint.Related) bool { return other.Lost == related.Lost }
		return strings.HasPrefix(related.Lost, "runtimes.") && !slices.ContainsFunc(old.Related, isListed)
	}
	return finding.When == "" && (finding.Severity > old.Severity || finding.Outcome > old.Outcome ||
		slices.ContainsFunc(finding.Related, losesHandlers))
}

// isAboutGoal reports whether a finding says that the node lacks something which it needs only once it serves pods.
func isAboutGoal(finding lint.Finding) bool {
	goals := []string{"required-handler-missing", "runtime-class-handler-missing", "expected-value-differs", "policy"}
	return slices.Contains(goals, finding.Rule) ||
		finding.Outcome == lint.OK && len(finding.Writes) == 0 && finding.Lacks != nil
}

func doubtOf(runs []*run) string {
	var doubts []string
	for _, r := range runs {
		if r.doubt != "" && len(r.handlers) > 0 {
			doubts = append(doubts, r.doubt)
		}
	}
	return strings.Join(doubts, " and ")
}

// mentionAll says of a finding on the user's own line that it appears only after the writers of the config have run.
func mentionAll(finding *lint.Finding, runs []*run) {
	var titles []string
	for _, r := range runs {
		if r.config != "" || r.owns(source.Span{File: finding.Span.File}) {
			titles = append(titles, r.title)
			finding.Related = append(slices.Clip(finding.Related), r.mention()...)
		}
	}
	if len(titles) > 0 {
		finding.Message = "after a run of " + strings.Join(titles, " and ") + ", " + finding.Message
	}
}
