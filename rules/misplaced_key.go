package rules

import (
	"fmt"

	"ctrdlint/internal/keys"
	"ctrdlint/lint"
)

var misplacedKey = &lint.Rule{
	ID:       "misplaced-key",
	Severity: lint.Error,
	Summary:  "A key stands in a table where it means nothing",
	Explanation: "In TOML a key belongs to the last header above it, whatever its indentation. A new header can so swallow the keys " +
		"below it, and a key copied from another config version can land in the wrong plugin.",
	Avoid:         "[debug]\nlevel = \"info\"\n\noom_score = -999",
	Prefer:        "oom_score = -999\n\n[debug]\nlevel = \"info\"",
	Releases:      "all",
	RunsOnPartial: true,
	Run: func(pass *lint.Pass) {
		for _, group := range unknownsOfKind(pass, misplaced, nil) {
			losses := lossesIn(group)
			first := append(harmfulOf(losses), losses[0])[0]
			if first.meant[0] == "version" && len(lostToVersion(pass)) > 0 {
				continue
			}
			home := whereToWrite(pass, first.meant, first.Span.File)
			finding := lint.Finding{
				Message: fmt.Sprintf("%s is ignored here; it belongs %s", first.Key.Last(), home),
				Span:    first.Span, Subject: keys.Newest(first.meant).String(),
				Related: see(first.Header, "the header that it falls under"), Help: "move it " + home,
			}
			if name := keys.In(versionOf(pass, first.Span.File), first.meant).Last(); name != first.Key.Last() && name != "bin_dirs" {
				finding.Help += ", as " + name
			}
			if !group[0].guess.Sure {
				finding.Severity = lint.Warning
			}
			reportLosses(pass, finding, losses)
		}
	},
}
