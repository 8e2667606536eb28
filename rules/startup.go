package rules

import (
	"cmp"
	"slices"

	"ctrdlint/internal/boot"
	"ctrdlint/internal/keys"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

// reportsFailures returns the Run of a rule that reports the failures of the start that are of one kind.
func reportsFailures(kind boot.Kind) func(*lint.Pass) {
	return func(pass *lint.Pass) { reportFailures(pass, kind) }
}

func reportFailures(pass *lint.Pass, kind boot.Kind) {
	for _, failure := range pass.Start.FailuresOf(kind) {
		finding := findingOf(pass, failure)
		if failure.AbsentFile != "" {
			noteAbsent(pass, finding, failure.AbsentFile, effectOf(failure))
		} else {
			pass.Report(finding)
		}
	}
}

// findingOf words a failure of the start.
func findingOf(pass *lint.Pass, failure boot.Failure) lint.Finding {
	finding := lint.Finding{Message: failure.Problem, Help: failure.Help}
	if failure.Value != nil {
		finding = about(pass, failure.Value, failure.Problem, failure.Help)
	}
	if failure.Effect != 0 {
		finding.Message = effectOf(failure) + ", because " + finding.Message
	}
	finding.Span, finding.Subject, finding.Outcome = failure.Span, failure.Subject, lint.Outcome(failure.Outcome)
	finding.Lacks, finding.AnyValue = failure.Lacks, failure.AnyValue
	for _, related := range failure.Related {
		finding.Related = append(finding.Related, see(related.Span, related.Role)...)
	}
	if failure.Outcome == boot.OK && configuresSnapshotter(pass, failure.Value.Text()) {
		finding.Unproven = true
		finding.Message = "unless this build of containerd has that snapshotter built in, " + finding.Message
	}
	if failure.DependsOnHost {
		finding.Severity, finding.Unproven = lint.Warning, !pass.Target.Complete
		finding.Message = "on an amd64 machine " + finding.Message
	}
	return finding
}

// configuresSnapshotter reports whether a file has a table for a snapshotter that upstream lacks, as the configs
// of a custom build do.
func configuresSnapshotter(pass *lint.Pass, name string) bool {
	return slices.ContainsFunc(pass.Result.Writes, func(write *merge.Write) bool {
		return write.Fate == merge.UnknownPlugin && write.Key[1] == keys.SnapshotterPrefix+name
	})
}

func effectOf(failure boot.Failure) string {
	effects := map[boot.Effect]string{boot.StopsDaemon: "containerd exits", boot.StopsCRI: "CRI does not start"}
	return cmp.Or(effects[failure.Effect], "the plugin "+failure.Plugin+" does not load")
}

// about starts a finding about a value, whose message continues after the key and the value.
func about(pass *lint.Pass, value *merge.Value, problem, help string) lint.Finding {
	return lint.Finding{
		Message: keys.Short(value.Key()) + " = " + spellSetting(pass, value) + " " + problem, Help: help,
		Span: value.Span(), Subject: keys.Newest(value.Key()).String(), Writes: value.Writes(),
	}
}

// proxiesOf returns the names of the enabled proxy plugins of a type, such as "snapshot".
func proxiesOf(pass *lint.Pass, kind string) []string { return settingsOf(pass).Proxies(kind) }
