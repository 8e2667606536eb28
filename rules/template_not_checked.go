package rules

import (
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var templateNotChecked = &lint.Rule{
	ID:       "template-not-checked",
	Severity: lint.Warning,
	Summary:  "A file is a template, so the node could not be checked",
	Explanation: "A file that does not parse because of `{{`, `{%` or `${` is not what containerd will read. " +
		"Check the rendered file. A placeholder inside a string does parse: that value counts as unknown, and the " +
		"rest is checked.",
	Avoid:         `oom_score = {{ containerd_oom_score }}`,
	Prefer:        `oom_score = -999`,
	Releases:      "all",
	RunsOnPartial: true,
	Run: func(pass *lint.Pass) {
		for fault := range faults(pass, merge.FaultTemplate) {
			pass.Report(lint.Finding{
				Message: fault.Message, Span: fault.Span, Label: "a template marker",
				Outcome: lint.Unknown, AnyValue: true,
				Help: "render the file and check the result, for example by piping it to `ctrdlint check -`",
			})
		}
	},
}
