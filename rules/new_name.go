package rules

import (
	"fmt"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/remedy"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/release"
)

var newName = &lint.Rule{
	ID:       "new-name",
	Severity: lint.Error,
	Summary:  "A key or plugin name is from a later release",
	Explanation: "The release does not know the name yet, and ignores it. That is an error if it has the same key " +
		"under an older name, and a warning if it lacks the key altogether.",
	Avoid: `# On 1.7
[plugins."io.containerd.cri.v1.images".pinned_images]
sandbox = "registry.example.com/pause:3.10"`,
	Prefer: `[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "registry.example.com/pause:3.10"`,
	Releases:      "all but the newest",
	Symptoms:      []lint.Symptom{symptom.NoCNIPlugin, symptom.NoRuntime, symptom.NoSandboxImage, symptom.IgnoredKey},
	Fixes:         remedy.By(remedy.UseFileNames),
	RunsOnPartial: true,
	Run: func(pass *lint.Pass) {
		if refusesVersion(pass) {
			return
		}
		advice := newAdviser(pass)
		for _, group := range unknownsOfKind(pass, fromLater, nil) {
			first := group[0]
			since := profile.VersionOf(firstSeriesWith(first)).Line()
			if since == profile.VersionOf(pass.Result.Release).Line() {
				since = "a later patch"
			}
			finding := lint.Finding{
				Severity: lint.Warning, Span: textOf(first.Write), Subject: keys.Newest(first.Scope).String(),
				Message: fmt.Sprintf("this release ignores %s, which came with %s", keys.Short(first.Scope), since),
				Help:    "upgrade containerd, or delete it",
			}
			if settingsOf(pass).Profile.Root.At(first.meant) != nil {
				finding.Severity = lint.Error
				home := whereToWrite(pass, first.meant, first.Span.File)
				finding.Help = fmt.Sprintf("write it as %s, %s", first.meant.Last(), home)
				advice.tryMoves(&finding, lossesIn(group))
			}
			reportLosses(pass, finding, lossesIn(group))
		}
	},
}

// firstSeriesWith returns the series that brought the ignored name. A plugin may be older than a key in it.
func firstSeriesWith(key unknown) release.Release {
	for _, line := range release.Lines() {
		if key.Fate == merge.UnknownPlugin && profile.Of(line).Plugins.Member(key.Scope.Last()) != nil {
			return line
		}
	}
	return key.since
}
