package merge_test

import (
	"testing"

	"ctrdlint/internal/testing/fixture"
	"ctrdlint/merge"
)

// TestConformance holds the simulator to what real releases made of each recorded case.
func TestConformance(t *testing.T) {
	t.Parallel()
	for _, c := range fixture.Cases(t, "conformance/*/*.txtar") {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			for _, record := range c.Records(t) {
				for _, name := range record.Releases {
					result, err := merge.Simulate(merge.Node{FS: c.Tree("")}, fixture.Release(t, name))
					if err != nil {
						t.Fatal(err)
					}
					checkRecord(t, result, record)
				}
			}
		})
	}
}

func checkRecord(t *testing.T, result *merge.Result, record fixture.Record) {
	t.Helper()
	boots := record.Outcome != nil && *record.Outcome != "exits"
	if (boots || record.Set != nil) && len(result.Faults) > 0 {
		t.Errorf("%s loads the files, but we say: %s", result.Release, result.Faults[0].Message)
	}
	if record.Set != nil {
		for _, line := range fixture.Flatten(result.Printed().Data()).Differences(record.Dump(t, result.Release.String())) {
			t.Errorf("%s: %s", result.Release, line)
		}
	}
	for _, write := range result.Writes {
		if write.Fate == "" {
			t.Errorf("%s: %s has no fate", result.Release, write.Span)
		}
	}
}
