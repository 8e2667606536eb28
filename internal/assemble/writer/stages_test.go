package writer

import (
	"testing"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/remedy"
	"ctrdlint/internal/text"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

func lineIn(name string) source.Span {
	return (&source.File{Name: name, Path: "/" + name, Data: []byte("a = 1")}).Line(1)
}

func TestIsWorse(t *testing.T) {
	old := lint.Finding{Severity: lint.Warning}
	for name, c := range map[string]struct {
		finding lint.Finding
		want    bool
	}{
		"the same":          {old, false},
		"more severe":       {lint.Finding{Severity: lint.Error}, true},
		"stops CRI":         {lint.Finding{Severity: lint.Warning, Outcome: lint.NoCRI}, true},
		"under a condition": {lint.Finding{Severity: lint.Error, When: "a"}, false},
	} {
		if got := isWorse(c.finding, old, nil); got != c.want {
			t.Errorf("%s: isWorse = %t", name, got)
		}
	}
}

func TestIsSameNeedsTheSubject(t *testing.T) {
	old := lint.Finding{Rule: "a", Subject: "one", Span: lineIn("a")}
	other := old
	if other.Subject = "two"; isSame(old, other) {
		t.Error("two subjects on one line are one cause")
	}
}

func TestStillHoldingTakesTheLaterAccountOfAGoal(t *testing.T) {
	before := lint.Finding{Rule: "required-handler-missing", Subject: "a", Message: "before"}
	after := before
	after.Message = "after"
	if got := stillHolding([]lint.Finding{before}, []lint.Finding{after}, nil); len(got) != 1 || got[0].Message != "after" {
		t.Errorf("got %v", got)
	}
}

func TestWeighNew(t *testing.T) {
	replaces := []*run{{replacesBase: true}}
	lacks := merge.Key{"a"}
	for name, c := range map[string]struct {
		finding lint.Finding
		before  Stage
		runs    []*run
		counts  bool
	}{
		"the node never boots":      {lint.Finding{Severity: lint.Error}, Stage{Outcome: lint.Exits}, nil, false},
		"follows from a lost base":  {lint.Finding{Severity: lint.Error}, Stage{}, replaces, false},
		"stops CRI with that base":  {lint.Finding{Severity: lint.Error, Outcome: lint.NoCRI}, Stage{}, replaces, true},
		"a failure of no known run": {lint.Finding{Rule: fails.ID, Severity: lint.Error}, Stage{}, nil, true},
		"a note needs no condition": {
			lint.Finding{Rule: undone.ID, Severity: lint.Note, Lacks: lacks}, Stage{HasAssumedConfig: true}, nil, true,
		},
	} {
		if got, counts := weighNew(c.finding, c.before, c.runs, false); counts != c.counts || got.When != "" {
			t.Errorf("%s: counts is %t, when %q", name, counts, got.When)
		}
	}
}

func TestAddCaseQuestionsOnlyTheGoalsThatItMeets(t *testing.T) {
	met := lint.Finding{Rule: "required-handler-missing", Subject: "nvidia"}
	unmet := lint.Finding{Rule: "required-handler-missing", Subject: "kata"}
	install := Placed{Install: Install{Name: gpuOperator}, When: "it runs"}
	kept, added := AddCase([]lint.Finding{met, unmet, {Rule: "unknown-key"}}, []lint.Finding{unmet}, install)
	if len(added) > 0 || kept[0].When == "" || kept[1].When != "" || kept[2].When != "" {
		t.Errorf("kept %v, added %v", kept, added)
	}
}

func TestAddCaseGivesNoConditionToWhatIsNotChecked(t *testing.T) {
	install := Placed{Install: Install{Name: gpuOperator}, When: "it runs"}
	_, added := AddCase(nil, []lint.Finding{{Rule: "not-checked"}, {Rule: "unknown-key"}}, install)
	if added[0].When != "" || added[1].When == "" {
		t.Errorf("added %v", added)
	}
}

func TestDoubtNeedsHandlers(t *testing.T) {
	if got := doubtOf([]*run{{doubt: "a"}, {doubt: "b", handlers: []string{"c"}}}); got != "b" {
		t.Errorf("doubtOf = %q", got)
	}
}

func TestMentionAllNamesTheOwnerOfTheFile(t *testing.T) {
	finding := lint.Finding{Span: lineIn("a"), Message: "it fails"}
	mentionAll(&finding, []*run{{program: programNamed(spegel), own: []string{"/a"}}, {program: programNamed(nydus)}})
	if finding.Message != "after a run of Spegel, it fails" {
		t.Error(finding.Message)
	}
}

func TestNeedsAreOwnFindingsWithAFix(t *testing.T) {
	fixes := remedy.Set(merge.Key{"a"}, 1)
	got := Needs([]lint.Finding{{Rule: "unknown-key", Fixes: fixes}, {Rule: undone.ID}, {Rule: mirrorUnread.ID, Fixes: fixes}})
	if len(got) != 1 || got[0].Rule != mirrorUnread.ID {
		t.Errorf("got %v", got)
	}
}

func TestWrote(t *testing.T) {
	at := lineIn("release.yaml")
	node := &plan.Machine{}
	node.Writers = append(node.Writers, &run{Install: Install{At: at}, own: []string{"/own"}, changed: []string{"/own", "/shared"}})
	added := func(nodePath string) source.Span {
		file := text.Derive("a = 1", at).File(nodePath)
		file.Path = nodePath
		return file.Line(1)
	}
	for name, c := range map[string]struct {
		span source.Span
		want bool
	}{
		"no place":                    {source.Span{}, false},
		"a copy in its own file":      {lineIn("own"), true},
		"a line that it has added":    {added("/shared"), true},
		"a line that it has kept":     {lineIn("shared"), false},
		"a file that it has not seen": {added("/other"), false},
	} {
		if got := Wrote(node, c.span); got != c.want {
			t.Errorf("%s: Wrote = %t", name, got)
		}
	}
}
