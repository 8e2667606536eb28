package rules

import (
	"fmt"

	"ctrdlint/internal/keys"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var zeroIgnored = &lint.Rule{
	ID:       "zero-ignored",
	Severity: lint.Error,
	Summary:  "An empty or zero value cannot override another",
	Explanation: "Outside `[plugins]`, containerd takes `\"\"`, `0`, `false` and `[]` for \"not set\", and lists add " +
		"up over the files. So a drop-in cannot undo an earlier file. If the value that stays is only a default, this is a note.",
	Avoid: `# A drop-in, after a file that disables CRI
disabled_plugins = []`,
	Prefer: `# In the file that disabled it
disabled_plugins = []`,
	Releases: "all",
	Run: func(pass *lint.Pass) {
		for _, lost := range lossesByFate(pass, merge.ZeroIgnored) {
			// In one file, the zero only asks for what containerd derives from another key.
			if !lost.harmful || lost.got.Span().File == lost.Span.File {
				continue
			}
			written := keys.Short(lost.Key) + " = " + spell(pass, lost.Key, lost.Data)
			finding := lint.Finding{
				Message: fmt.Sprintf("%s cannot override %s, which stays", written, spellSetting(pass, lost.got)),
				Span:    lost.Span, Label: `containerd takes this for "not set"`,
				Subject: keys.Newest(lost.meant).String(),
				Related: see(lost.got.Span(), "the value that stays"), Writes: []*merge.Write{lost.Write},
				Help: "change or delete the value in the earlier file",
			}
			if lost.got.Span().IsZero() {
				finding.Severity, finding.Help = lint.Note, "the default applies; delete the line"
			}
			pass.Report(finding)
		}
	},
}
