package rules

import (
	"fmt"

	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var importMissing = &lint.Rule{
	ID:       "import-missing",
	Severity: lint.Error,
	Summary:  "An import cannot be read",
	Explanation: "The daemon exits on a missing file, a dangling link, a directory or a malformed pattern, " +
		"although the dump of 2.x passes a missing file. A pattern that matches nothing is fine. A file that " +
		"appears only at run time can be declared as `provided`. One in another program's folder, such as " +
		"/opt/kata, is only a note unless `--complete` is given.",
	Avoid:         `imports = ["/etc/containerd/conf.d/99-nvidia.toml"]`,
	Prefer:        `imports = ["/etc/containerd/conf.d/*.toml"]`,
	Releases:      "all",
	Symptoms:      []lint.Symptom{symptom.RuntimeNotRunning, symptom.NoSocket},
	RunsOnPartial: true,
	Run: func(pass *lint.Pass) {
		for fault := range faults(pass, merge.FaultImport) {
			finding := lint.Finding{
				Message: fault.Message, Span: fault.Span, Subject: fault.Span.Text(), Outcome: lint.Exits,
				Help: "fix the path, use a pattern with *, " +
					"or list the file as `provided` in .ctrdlint.toml if the node gets it later",
			}
			if absent := pass.Start.AbsentImport(fault); absent != "" {
				noteAbsent(pass, finding, absent, "containerd exits")
			} else {
				pass.Report(finding)
			}
		}
		for _, entry := range pass.Result.Imports {
			if pass.Result.IsUnknown(entry.Written) {
				const message = "the import %q holds a placeholder, so what it brings was not checked"
				pass.Report(lint.Finding{
					Message: fmt.Sprintf(message, entry.Written), Severity: lint.Note, AnyValue: true,
					Span: entry.Span, Subject: entry.Written, Help: "check the rendered file",
				})
			}
		}
	},
}
