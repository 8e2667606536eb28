package fix

import (
	"fmt"
	"slices"

	"ctrdlint/internal/diff"
	"ctrdlint/internal/keys"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

// concernOf returns what a finding is about, whichever file it has moved to.
func concernOf(finding lint.Finding) lint.Identity {
	return lint.Identity{Rule: finding.Rule, Subject: finding.Subject}
}

// tally counts the findings of at least a severity.
func tally(findings []lint.Finding, least lint.Severity) map[lint.Identity]int {
	counts := map[lint.Identity]int{}
	for _, finding := range findings {
		if finding.Severity >= least {
			counts[concernOf(finding)]++
		}
	}
	return counts
}

// newFindings returns the errors and warnings of a run that were not there, or not as bad, before.
func newFindings(before, after []lint.Finding) []lint.Finding {
	allowed := map[lint.Severity]map[lint.Identity]int{
		lint.Warning: tally(before, lint.Warning), lint.Error: tally(before, lint.Error),
	}
	var found []lint.Finding
	for _, finding := range after {
		isNew := false
		for least := lint.Warning; least <= finding.Severity; least++ {
			allowed[least][concernOf(finding)]--
			isNew = isNew || allowed[least][concernOf(finding)] < 0
		}
		if isNew {
			found = append(found, finding)
		}
	}
	return found
}

// disprove says why a patch must not be kept, or returns nil. The patch is to fix a number of
// findings at some sites, on every release and in every variant that has them.
func disprove(before, after *state, fixed map[lint.Identity]int, meant intents, least lint.Severity) error {
	for _, each := range pairRuns(before, after) {
		if each.was == nil {
			if err := harmInNewVariant(before, each.is); err != nil {
				return err
			}
			continue
		}
		if !isGone(each, fixed, least) {
			return fmt.Errorf("the patch would not fix it on %s", each.was)
		}
		if err := harm(each.was, each.is, meant.of(each.was)); err != nil {
			return err
		}
	}
	return nil
}

// isGone reports whether a run has lost as many findings as the patch is to fix there.
func isGone(runs pair, fixed map[lint.Identity]int, least lint.Severity) bool {
	if !runs.was.built.IsStored() {
		least = lint.Note // The rules' own severities are not those that the user sees.
	}
	left, had, counted := tally(runs.is.Findings, least), tally(runs.was.Findings, least), map[lint.Identity]int{}
	for _, finding := range runs.was.Findings {
		at := siteOf(finding)
		if finding.Severity < least || counted[at] >= fixed[at] {
			continue
		}
		counted[at]++
		had[concernOf(finding)]--
		if had[concernOf(finding)] < left[concernOf(finding)] {
			return false
		}
	}
	return true
}

// harmInNewVariant judges a pair of conditions that was not worth trying before the patch.
func harmInNewVariant(before *state, is *run) error {
	var known []lint.Finding
	for _, was := range before.runs {
		known = append(known, was.Findings...)
	}
	if found := newFindings(known, is.Findings); len(found) > 0 {
		return fmt.Errorf("with the patch there is a new %s finding on %s: %s", found[0].Rule, is, found[0].Message)
	}
	return nil
}

func (r *run) String() string {
	name := "containerd " + r.Release.String()
	if r.isOther {
		name = "target " + r.node.Name + ", " + name
	}
	if r.when() != "" {
		name += " when " + r.when()
	}
	return name
}

// isWorse reports whether a start ends worse than it did. An unknown value that starts to count
// makes the end unknown, which is no harm: it is the value that the author meant.
func isWorse(is, was lint.Outcome) bool {
	if was == lint.Unknown {
		was = lint.OK
	}
	return is != lint.Unknown && is > was
}

// harm says what a patch does to one run beyond its intent, or returns nil.
func harm(was, is *run, meant intent) error {
	if found := newFindings(was.Findings, is.Findings); len(found) > 0 {
		return fmt.Errorf("with the patch there is a new %s finding on %s: %s", found[0].Rule, was, found[0].Message)
	}
	if isWorse(is.Outcome, was.Outcome) || is.result().Partial && !was.result().Partial {
		return fmt.Errorf("the patch would stop %s from starting as it does", was)
	}
	if len(is.built.NotChecked) > len(was.built.NotChecked) {
		return fmt.Errorf("with the patch, %s could not be checked", is.built.NotChecked[len(is.built.NotChecked)-1].Span)
	}
	if tests := changedTests(was, is); len(tests) > 0 {
		return fmt.Errorf("the patch would change the answer of the test at %s", tests[0].Sought.Origin())
	}
	if was.result().Partial { // With a file unread, there were no values to keep.
		return nil
	}
	if bypassesVerifiers(is) && !bypassesVerifiers(was) {
		return fmt.Errorf("the patch would make pulls bypass the image verifiers on %s", was)
	}
	runtime, _ := is.Runtime("")
	if was.cgroupDriver() == systemdDriver && is.cgroupDriver() == cgroupfsDriver &&
		len(runtime.SystemdCgroup().Writes()) == 0 {
		return fmt.Errorf("the patch would take the default runtime from the systemd cgroup driver to cgroupfs on %s",
			was)
	}
	for _, change := range diff.Values(was.result(), is.result()) {
		if !meant.covers(change) {
			return fmt.Errorf("the patch would also change %s on %s", keys.Short(change.Key), was)
		}
	}
	return nil
}

func bypassesVerifiers(r *run) bool {
	puller := pullerOf(r)
	dir, _ := puller.Verifiers()
	return dir != nil && !puller.Transfer
}

// covers reports whether a change is meant. Defaults come and go only as the written values make them.
func (i intent) covers(change diff.Change) bool {
	among := func(settings map[string]bool, setting diff.Setting) bool {
		return settings[change.Key.String()] ||
			slices.ContainsFunc(setting.Value.Writes(), func(write *merge.Write) bool {
				return settings[keyID(write.Moved)]
			})
	}
	if slices.ContainsFunc(i.allows, func(allows func(diff.Change) bool) bool { return allows(change) }) {
		return true
	}
	if isWritten(change.After) {
		return i.revives || among(i.gains, change.After)
	}
	return !isWritten(change.Before) || among(i.losses, change.Before)
}

func isWritten(setting diff.Setting) bool { return len(setting.Value.Writes()) > 0 }
