package rules

import (
	"cmp"
	"fmt"
	"slices"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/remedy"
	"ctrdlint/internal/show"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var misplacedKey = &lint.Rule{
	ID:       "misplaced-key",
	Severity: lint.Error,
	Summary:  "A key is in the wrong table, so containerd ignores it",
	Explanation: "In TOML a key belongs to the last header above it, whatever its indentation. So a new header " +
		"can capture the keys below it, and a key copied from another config version can land in the wrong plugin.",
	Avoid: `[debug]
level = "info"

oom_score = -999`,
	Prefer: `oom_score = -999

[debug]
level = "info"`,
	Releases:      "all",
	Symptoms:      symptom.OfIgnoredKey(),
	Fixes:         remedy.By(remedy.UseMeantKeys),
	RunsOnPartial: true,
	Run: func(pass *lint.Pass) {
		advice := newAdviser(pass)
		for _, group := range unknownsOfKind(pass, misplaced, nil) {
			losses := lossesIn(group)
			first := group[max(slices.IndexFunc(group, func(key unknown) bool { return key.harmful }), 0)]
			if first.meant[0] == "version" && len(lostToVersion(pass)) > 0 {
				continue
			}
			finding := lint.Finding{
				Span: first.Span, Subject: keys.Newest(first.meant).String(),
				Related: see(first.Header, "the header that it falls under"),
			}
			if !group[0].guess.Sure {
				finding.Severity = lint.Warning
			}
			if len(first.guess.Others) > 0 && first.harmful {
				reportSeveralHomes(pass, finding, first, losses)
				continue
			}
			describeMove(pass, &finding, first)
			advice.tryMoves(&finding, losses)
			reportLosses(pass, finding, losses)
		}
	},
}

func describeMove(pass *lint.Pass, finding *lint.Finding, key unknown) {
	meant := key.key()
	home := whereToWrite(pass, meant, key.Span.File)
	finding.Message = fmt.Sprintf("%s is ignored here; it belongs %s", key.Key.Last(), home)
	finding.Help = "move it " + home
	if !key.guess.Sure {
		finding.Message = fmt.Sprintf("%s is ignored here; it may belong %s", key.Key.Last(), home)
		finding.Help = "delete it, or if that is the key that you mean, move it " + home
	}
	name := keys.In(versionOf(pass, key.Span.File), meant).Last()
	if name != key.Key.Last() && name != keys.BinDirs.Last() {
		finding.Help += ", as " + name
	}
	// On 1.x the first table of a runtime replaces the built-in one, and with it its type.
	runtime, _ := settingsOf(pass).Runtime(cri.HandlerOf(meant))
	isNewTable := cri.HandlerOf(meant) != "" && runtime.Table.Span().IsZero() && name != "runtime_type"
	if isNewTable && has(pass, profile.ReplacesPlugins) {
		finding.Help += fmt.Sprintf(", and give that runtime runtime_type = %q", profile.RuncType)
	}
	if !key.harmful && !key.isVariable() {
		finding.Help = "delete it"
	}
	finding.Help = cmp.Or(clashHelp(pass, key.loss), finding.Help)
}

// reportSeveralHomes leaves the choice to the reader, and claims nothing about what the node gets instead.
func reportSeveralHomes(pass *lint.Pass, finding lint.Finding, key unknown, losses []loss) {
	var homes []string
	for _, home := range append([]merge.Key{key.guess.Key}, key.guess.Others...) {
		homes = append(homes, whereToWrite(pass, home, key.Span.File))
	}
	finding.Message = fmt.Sprintf("%s is ignored here; several tables have a key of that name", key.Key.Last())
	finding.Help = "delete it, or move it to the table that you mean: " + show.List(homes)
	for _, lost := range harmfulOf(losses) {
		row := lint.Related{Span: lost.Span, Lost: keys.Short(lost.Key), Message: spell(pass, lost.meant, lost.Data)}
		row.Message += " -> not set"
		finding.Related = append(finding.Related, row)
	}
	reportDead(pass, finding, losses)
}
