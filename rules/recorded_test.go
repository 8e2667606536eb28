package rules_test

import (
	"slices"
	"testing"

	"ctrdlint/internal/testing/fixture"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

// TestOutcomes wants a finding for each start that real daemons failed.
func TestOutcomes(t *testing.T) {
	t.Parallel()
	for _, c := range fixture.Cases(t, "conformance/*/*.txtar") {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			for _, record := range c.Records(t) {
				for _, rel := range record.Releases {
					target := &lint.Target{Node: merge.Node{FS: c.Tree("")}, Complete: true}
					verdict := check(t, target, rel)
					explains := func(finding lint.Finding) bool { return finding.Outcome == verdict.Outcome }
					if record.Outcome != nil && verdict.Outcome.String() != *record.Outcome {
						t.Errorf("%s: we say %s, containerd: %s", rel, verdict.Outcome, *record.Outcome)
					}
					if verdict.Outcome != lint.OK && !slices.ContainsFunc(verdict.Findings, explains) {
						t.Errorf("%s: no finding explains the outcome %s", rel, verdict.Outcome)
					}
				}
			}
		})
	}
}

// TestMistakes wants a finding on a blamed line of each broken tree, and quiet on the corrected one.
func TestMistakes(t *testing.T) {
	t.Parallel()
	for _, c := range fixture.Cases(t, "mistakes/*.txtar") {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			least := lint.Warning
			if c.Field("least") == "note" {
				least = lint.Note
			}
			blaming := map[string]bool{}
			for _, finding := range check(t, targetOf(t, c, c.Tree("broken/")), c.Field("release")).Findings {
				for _, place := range append(finding.Related, lint.Related{Span: finding.Span}) {
					if finding.Severity >= least && slices.Contains(c.Fields("blame"), place.Span.String()) {
						blaming[finding.Rule] = true
					}
				}
			}
			if len(blaming) == 0 {
				t.Errorf("no %s or worse at %v", least, c.Fields("blame"))
			}
			for _, finding := range check(t, targetOf(t, c, c.Tree("fixed/")), c.Field("release")).Findings {
				if finding.Severity > lint.Note || least == lint.Note && blaming[finding.Rule] {
					t.Errorf("false alarm %s at %s: %s", finding.Rule, finding.Span, finding.Message)
				}
			}
		})
	}
}

// TestUnpackEntryForAnotherMachine wants a config that was saved on an ARM machine to fail only a whole amd64 tree.
func TestUnpackEntryForAnotherMachine(t *testing.T) {
	t.Parallel()
	tree := fixture.Cases(t, "rules/core-plugin.txtar")[0].Tree("silent-other-architecture@2.1,2.4/")
	for complete, want := range map[bool][]string{
		false: {"ok"},
		true:  {"no-cri", "etc/containerd/config.toml:3 warning[core-plugin]"},
	} {
		got := summary(check(t, &lint.Target{Node: merge.Node{FS: tree}, Complete: complete}, "2.1"))
		if !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
