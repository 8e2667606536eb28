package rules

import (
	"fmt"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/reason"
	"ctrdlint/internal/suggest"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var unknownKey = &lint.Rule{
	ID:       "unknown-key",
	Severity: lint.Warning,
	Summary:  "containerd does not know a key, and ignores it",
	Explanation: "1.x drops an unknown key in silence, and 2.x with a line in its log. It is an error when the key that was meant is " +
		"clear and has another value, and a note when the line asks for nothing that the node lacks.",
	Avoid:         "[plugins.\"io.containerd.grpc.v1.cri\"]\nsandbox_imgae = \"registry.example.com/pause:3.10\"",
	Prefer:        "[plugins.\"io.containerd.grpc.v1.cri\"]\nsandbox_image = \"registry.example.com/pause:3.10\"",
	Releases:      "all",
	RunsOnPartial: true,
	Run: func(pass *lint.Pass) {
		for _, group := range unknownsOfKind(pass, unexplained, func(key unknown) bool {
			return key.Fate == merge.UnknownKey && key.Reason != reason.RuncOption
		}) {
			message := fmt.Sprintf("containerd ignores the unknown key %s", keys.Short(group[0].Scope))
			reportUnknown(pass, group, message, "delete it, or look up its name with `ctrdlint dump`")
		}
	},
}

// reportUnknown reports a name that nothing reads, with the one that was probably meant.
func reportUnknown(pass *lint.Pass, group []unknown, message, help string) {
	first := group[0]
	finding := lint.Finding{
		Severity: lint.Warning, Message: message, Span: textOf(first.Write), Subject: keys.Newest(first.Scope).String(), Help: help,
	}
	switch name := tomldoc.QuoteName(first.guess.Name); first.guess.Kind {
	case suggest.Misspelt:
		finding.Label, finding.Help = "did you mean "+name+"?", "rename it to "+name
	case suggest.Unquoted:
		finding.Label, finding.Help = "without quotes, each dot starts a new table", "write "+name+", with the quotes"
	default:
	}
	if first.guess.Sure {
		finding.Severity = lint.Error
	}
	reportLosses(pass, finding, lossesIn(group))
}
