package lint_test

import (
	"testing"

	"ctrdlint/lint"
)

func TestGrade(t *testing.T) {
	for name, test := range map[string]struct {
		evidence lint.Finding
		severity lint.Severity
		stops    bool
	}{
		"certain":              {lint.Finding{}, lint.Error, true},
		"dead":                 {lint.Finding{NeverUsed: true}, lint.Error, true},
		"unproven":             {lint.Finding{Unproven: true}, lint.Note, false},
		"conditional":          {lint.Finding{When: "gpu is set"}, lint.Note, false},
		"conditional and dead": {lint.Finding{When: "gpu is set", NeverUsed: true}, lint.Warning, false},
	} {
		finding := test.evidence
		finding.Severity, finding.Outcome, finding.Pod.Stops = lint.Error, lint.Exits, true
		got := lint.Grade(lint.Grade(finding))
		if got.Severity != test.severity || got.Pod.Stops != test.stops || (got.Outcome == lint.Exits) != test.stops {
			t.Errorf("%s: got a %s with the outcome %s, and Stops is %t", name, got.Severity, got.Outcome, got.Pod.Stops)
		}
	}
}
