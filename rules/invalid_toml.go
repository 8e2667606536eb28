package rules

import (
	"strings"

	"ctrdlint/internal/profile"
	"ctrdlint/internal/remedy"
	"ctrdlint/internal/symptom"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

var invalidTOML = &lint.Rule{
	ID:       "invalid-toml",
	Severity: lint.Error,
	Summary:  "A file does not parse with this release's TOML parser",
	Explanation: "The daemon exits. The parsers differ: 1.x takes a byte order mark and some repeated tables that " +
		"2.x refuses, and only 2.4 reads all of TOML 1.1. The finding says which releases accept the file. A file " +
		"that this release accepts and later ones refuse is a note, unless it loses lines: on 1.x a carriage " +
		"return alone ends no comment.",
	Avoid: `[debug]
level = "info"

[debug]
format = "json"`,
	Prefer: `[debug]
level = "info"
format = "json"`,
	Releases: "all",
	Symptoms: []lint.Symptom{
		symptom.UnreadableTOML, symptom.UndecodableTOML, symptom.RuntimeNotRunning, symptom.NoSocket,
	},
	Fixes:         remedy.By(remedy.RepairSyntax),
	RunsOnPartial: true,
	Run: func(pass *lint.Pass) {
		refused := map[*source.File]bool{}
		for fault := range faults(pass, merge.FaultSyntax) {
			refused[fault.Span.File] = true
			pass.Report(lint.Finding{
				Message: "containerd exits, because this file is not valid TOML: " + fault.Message,
				Span:    fault.Span, Related: see(fault.Other, "first defined here"),
				Outcome: lint.Exits, AnyValue: true, WrongAnywhere: fault.Other.IsZero(), Help: syntaxHelp(pass, fault),
			})
		}
		for _, file := range pass.Result.Files {
			if !refused[file.Source] && file.Forgiven.Message != "" && !reportUnendedComment(pass, file.Source) {
				pass.Report(lint.Finding{
					Message:  "this release reads the file although it is not valid TOML: " + file.Forgiven.Message,
					Severity: lint.Note, AnyValue: true, WrongAnywhere: file.Forgiven.Other.IsZero(),
					Span: file.Forgiven.Span, Related: see(file.Forgiven.Other, "first defined here"),
					Help: "fix it before an upgrade; " + acceptedBy(file.Source),
				})
			}
		}
	},
}

// reportUnendedComment reports whether a file that 1.x accepts loses lines to a comment, and says so.
func reportUnendedComment(pass *lint.Pass, file *source.File) bool {
	span := tomldoc.UnendedComment(file)
	if !span.IsZero() {
		pass.Report(lint.Finding{
			Message: "a carriage return without a line feed does not end this comment, " +
				"so containerd ignores the lines after it",
			Span: span, Help: "save the file with LF or CRLF line endings", AnyValue: true, WrongAnywhere: true,
		})
	}
	return !span.IsZero()
}

func syntaxHelp(pass *lint.Pass, fault merge.Fault) string {
	if strings.Contains(fault.Span.File.Line(fault.Span.Line()).Text(), `:\`) && strings.Contains(fault.Message, "escape") {
		return "put a Windows path between single quotes, since a backslash starts an escape between double quotes"
	}
	if fault.Other.IsZero() {
		return "fix this line; " + acceptedBy(fault.Span.File)
	}
	if baseHelp := pass.Target.Distribution.BaseHelp; baseHelp != nil && baseHelp(fault.Other) != "" {
		return baseHelp(fault.Other)
	}
	return "join the two definitions; " + acceptedBy(fault.Span.File)
}

func acceptedBy(file *source.File) string {
	var accepting []string
	for _, parser := range profile.Parsers {
		_, err := tomldoc.Parse(file, parser.Dialect)
		if err == nil {
			accepting = append(accepting, string(parser.Releases))
		}
	}
	if len(accepting) == 0 {
		return "no release's parser accepts the file"
	}
	if len(accepting) == len(profile.Parsers) {
		return "other releases accept the file"
	}
	return "only containerd " + strings.Join(accepting, " and ") + " would accept the file"
}
