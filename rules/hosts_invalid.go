package rules

import (
	"ctrdlint/internal/remedy"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
)

var hostsInvalid = &lint.Rule{
	ID:       "hosts-invalid",
	Severity: lint.Error,
	Summary:  "containerd drops a hosts.toml whole",
	Explanation: "The file is read at each pull, never at start. On bad syntax, a wrong type or an unknown " +
		"capability the pull goes straight to the registry, with none of the file's mirrors or certificates. " +
		"Before 1.7.32 a file also needs a `host` table, which may be empty.",
	Avoid:    "[host.\"https://mirror.example.com\"]\ncapabilities = [\"pull\", \"fetch\"]",
	Prefer:   "[host.\"https://mirror.example.com\"]\ncapabilities = [\"pull\", \"resolve\"]",
	Releases: "all",
	Symptoms: []lint.Symptom{symptom.UnknownAuthority, symptom.PlainHTTP, symptom.BadHostsFile},
	Fixes:    remedy.By(remedy.RepairSyntax),
	Run: func(pass *lint.Pass) {
		for _, folder := range hostsFiles(pass) {
			invalid := folder.Hosts.Invalid
			parses := invalid == nil || folder.Hosts.NoHostTable
			if parses && reportUnendedComment(pass, folder.Hosts.Source) || invalid == nil {
				continue
			}
			finding := lint.Finding{
				Message: "containerd drops this whole file, and pulls straight from the registry: " + invalid.Message,
				Span:    invalid.Span, Related: see(invalid.Other, "first defined here"), Help: "fix this line", AnyValue: true,
			}
			finding.WrongAnywhere = invalid.Other.IsZero()
			switch {
			case invalid.Template:
				finding.Severity, finding.Message, finding.Help = lint.Warning, invalid.Message,
					"render the file and check the result"
			case folder.Hosts.NoHostTable && len(folder.Hosts.Server.Keys)+len(folder.Hosts.Server.Unknown) == 0:
				continue
			case folder.Hosts.NoHostTable:
				finding.Subject, finding.Help = "host", "end the file with an empty [host] table"
				finding.Fixes = remedy.By(remedy.AddHostTable)
			}
			pass.Report(finding)
		}
	},
}
