package boot_test

import (
	"testing"

	"ctrdlint/internal/boot"
	"ctrdlint/internal/testing/fixture"
	"ctrdlint/merge"
)

// TestRecordedStarts holds the model, with no rule involved, to what real daemons did.
func TestRecordedStarts(t *testing.T) {
	t.Parallel()
	for _, c := range fixture.Cases(t, "conformance/*/*.txtar") {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			for _, record := range c.Records(t) {
				if record.Outcome == nil {
					continue
				}
				for _, rel := range record.Releases {
					got := outcomeOf(t, merge.Node{FS: c.Tree("")}, rel)
					if got != *record.Outcome {
						t.Errorf("%s: we say %s, containerd: %s %s", rel, got, *record.Outcome, record.Reason)
					}
				}
			}
		})
	}
}

func outcomeOf(t *testing.T, node merge.Node, rel string) string {
	t.Helper()
	simulated, err := merge.Simulate(node, fixture.Release(t, rel))
	if err != nil {
		t.Fatal(err)
	}
	start, err := boot.Start(node, simulated, true)
	if err != nil {
		t.Fatal(err)
	}
	return map[boot.Outcome]string{boot.OK: "ok", boot.NoCRI: "no-cri", boot.Exits: "exits"}[start.Outcome]
}
