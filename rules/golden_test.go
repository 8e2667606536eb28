package rules_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ctrdlint/internal/testing/fixture"
	"ctrdlint/lint"
	"ctrdlint/rules"
)

var update = flag.Bool("update", false, "write the golden texts instead of comparing them")

// TestGolden holds every word of each rule's findings, on the trees of its fixture in which it fires.
func TestGolden(t *testing.T) {
	t.Parallel()
	for _, rule := range rules.All() {
		t.Run(rule.ID, func(t *testing.T) {
			t.Parallel()
			name := filepath.Join("..", "fixtures", "rules", "golden", rule.ID+".txt")
			got := goldenText(t, rule)
			if *update {
				err := os.WriteFile(name, []byte(got), 0o644)
				if err != nil {
					t.Fatal(err)
				}
			}
			help := fmt.Sprintf("if that is meant, run: go test ./rules -run 'TestGolden/^%s$' -update", rule.ID)
			want, err := os.ReadFile(name)
			if err != nil {
				t.Fatalf("%v; %s", err, help)
			}
			difference := cmp.Diff(string(want), got)
			if difference != "" {
				t.Errorf("the findings have changed (-want +got):\n%s\n%s", difference, help)
			}
		})
	}
}

// goldenText spells a rule's findings, on the first release of each tree.
func goldenText(t *testing.T, rule *lint.Rule) string {
	t.Helper()
	var text strings.Builder
	c := fixture.Cases(t, "rules/"+rule.ID+".txtar")[0]
	for _, name := range treeNames(c) {
		if !strings.HasPrefix(name, "fires") {
			continue
		}
		fmt.Fprintf(&text, "-- %s --\n", name)
		for _, finding := range check(t, targetOf(t, c, c.Tree(name+"/")), releasesOf(c, name)[0]).Findings {
			if finding.Rule == rule.ID {
				text.WriteString(spellFinding(finding))
			}
		}
	}
	return text.String()
}

func spellFinding(finding lint.Finding) string {
	var text strings.Builder
	line := func(name, value string) {
		if value != "" {
			fmt.Fprintf(&text, "  %s: %s\n", name, value)
		}
	}
	fmt.Fprintf(&text, "%s: %s[%s]: %s\n", finding.Span, finding.Severity, finding.Rule, finding.Message)
	line("subject", finding.Subject)
	line("label", finding.Label)
	for _, related := range finding.Related {
		if related.Lost == "" {
			line("see "+related.Span.String(), related.Message)
		} else {
			line("lost "+related.Lost+" at "+related.Span.String(), related.Message)
		}
	}
	line("help", finding.Help)
	return text.String()
}
