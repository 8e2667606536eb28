package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ctrdlint/internal/show"
	"ctrdlint/lint"
)

func byID(rules []*lint.Rule) []*lint.Rule {
	return slices.SortedFunc(slices.Values(rules), func(a, b *lint.Rule) int { return cmp.Compare(a.ID, b.ID) })
}

// Rules returns a table of rules.
func Rules(rules []*lint.Rule) string {
	var rows [][]string
	for _, rule := range byID(rules) {
		rows = append(rows, []string{rule.ID, rule.Severity.String(), rule.Summary})
	}
	return strings.Join(show.Columns(rows), "\n") + "\n"
}

// Rule returns a rule's entry for a terminal.
func Rule(rule *lint.Rule) string {
	indent := func(text string) string {
		return strings.ReplaceAll("    "+strings.ReplaceAll(text, "\n", "\n    "), "\n    \n", "\n\n")
	}
	return fmt.Sprintf("%s (%s)\n%s.\n\n%s\n\nReleases: %s\n\n%sAvoid:\n%s\n\nPrefer:\n%s\n",
		rule.ID, rule.Severity, rule.Summary, wrap(rule.Explanation,
			100), rule.Releases, symptomsOf(rule, "    %s (%s)\n"), indent(rule.Avoid), indent(rule.Prefer))
}

// Reference returns the entries of all rules as the Markdown of docs/rules.md.
func Reference(rules []*lint.Rule) string {
	var out strings.Builder
	out.WriteString("# Rules\n\n`ctrdlint rules ID` prints any of these entries.\n" +
		"The severity is a rule's usual one; its entry says when it is another.\n\n" +
		"| Rule | Severity | Finds |\n|---|---|---|\n")
	for _, rule := range byID(rules) {
		fmt.Fprintf(&out, "| [%s](#%[1]s) | %s | %s |\n", rule.ID, rule.Severity, rule.Summary)
	}
	for _, rule := range byID(rules) {
		fmt.Fprintf(&out,
			"\n## %s\n\n%s\n\nReleases: %s\n\n%[7]sAvoid:\n\n```%[4]s\n%[5]s\n```\n\nPrefer:\n\n```%[4]s\n%[6]s\n```\n",
			rule.ID, wrap(rule.Summary+". "+rule.Explanation, 120), rule.Releases, cmp.Or(rule.Syntax,
				"toml"), rule.Avoid, rule.Prefer, symptomsOf(rule, "- `` %s `` (%s)\n"))
	}
	return out.String()
}

// symptomsOf lists the errors that a rule's finding brings about, so that its entry can be found by them.
func symptomsOf(rule *lint.Rule, format string) string {
	if len(rule.Symptoms) == 0 {
		return ""
	}
	var out strings.Builder
	for _, symptom := range rule.Symptoms {
		fmt.Fprintf(&out, format, symptom.Text, symptom.Program)
	}
	return "Shows as:\n" + out.String() + "\n"
}

func wrap(text string, width int) string {
	var lines []string
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+1+len(word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return strings.Join(lines, "\n")
}
