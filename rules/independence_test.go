package rules_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ctrdlint/internal/testing/fixture"
	"ctrdlint/lint"
	"ctrdlint/rules"
)

// TestRulesAreIndependent wants the same findings from the rules in any order, and from each of them alone.
func TestRulesAreIndependent(t *testing.T) {
	t.Parallel()
	for seed, c := range slices.Concat(fixture.Cases(t, "rules/*.txtar"), fixture.Cases(t, "mistakes/*.txtar")) {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			for _, name := range treeNames(c) {
				checkIndependence(t, targetOf(t, c, c.Tree(name+"/")), releasesOf(c, name)[0], random)
			}
		})
	}
}

func checkIndependence(t *testing.T, target *lint.Target, rel string, random *rand.Rand) {
	t.Helper()
	result := simulate(t, target, rel)
	run := func(list ...*lint.Rule) lint.Verdict {
		verdict, err := lint.Check(target, result, list)
		if err != nil {
			t.Fatal(err)
		}
		return verdict
	}
	list := rules.All()
	want := run(list...)
	random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	shuffled := run(list...)
	difference := cmp.Diff(spellSorted(want.Findings), spellSorted(shuffled.Findings))
	if difference != "" || shuffled.Outcome != want.Outcome {
		t.Errorf("shuffled rules give %s for %s, and (-want +got):\n%s", shuffled.Outcome, want.Outcome, difference)
	}
	var alone []lint.Finding
	for _, rule := range list {
		alone = append(alone, run(rule).Findings...)
	}
	// A finding that follows from a loss gives way to the one about that loss, and so shows only without it.
	follows := func(finding lint.Finding) bool { return len(finding.Follows) > 0 }
	together := slices.DeleteFunc(want.Findings, follows)
	difference = cmp.Diff(spellSorted(together), spellSorted(slices.DeleteFunc(alone, follows)))
	if difference != "" {
		t.Errorf("rules that run alone differ (-together +alone):\n%s", difference)
	}
}

func spellSorted(findings []lint.Finding) []string {
	var texts []string
	for _, finding := range findings {
		texts = append(texts, spellFinding(finding))
	}
	slices.Sort(texts)
	return texts
}
