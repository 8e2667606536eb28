package rules

import (
	"cmp"
	"fmt"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/remedy"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
)

var oldName = &lint.Rule{
	ID:       "old-name",
	Severity: lint.Error,
	Summary:  "A name of an older config version is ignored in a newer file",
	Explanation: "containerd migrates old names only in files of an old version. The old CRI table is ignored " +
		"under version 3 on 2.0 to 2.2, and under version 4 everywhere. So are `[grpc]`, `[ttrpc]` and `[metrics]` " +
		"under version 4, although the dump prints them, and short plugin names under version 2.",
	Avoid: `version = 4

[metrics]
address = "127.0.0.1:1338"`,
	Prefer: `version = 4

[plugins."io.containerd.server.v1.metrics"]
address = "127.0.0.1:1338"`,
	Releases: "2.x",
	Symptoms: []lint.Symptom{
		symptom.NoNetwork, symptom.NoCNIPlugin, symptom.NoRuntime, symptom.SandboxRestarts,
		symptom.NoSandboxImage, symptom.Unauthorized, symptom.AccessDenied, symptom.UnknownAuthority,
		symptom.PlainHTTP, symptom.IgnoredKey,
	},
	Fixes: remedy.By(remedy.UseFileNames),
	Run: func(pass *lint.Pass) {
		tableOf := func(lost loss) string { return lost.Key[:min(len(lost.Key)-1, 2)].String() }
		placeOf := func(lost loss) [2]string { return [2]string{lost.Span.File.Name, tableOf(lost)} }
		advice := newAdviser(pass)
		for _, losses := range groupBy(lostToVersion(pass)[blameName], placeOf) {
			first := worstOf(losses)
			file := fileOf(pass, first.Span.File)
			const message = "[%s] is from an older config version, so this version %d file loses %s"
			name := keys.In(file.Version, first.meant).Last()
			finding := lint.Finding{
				Message: fmt.Sprintf(message, tableOf(first), file.Version, valuesLost(losses)),
				Span:    cmp.Or(first.Header, first.Span), Subject: tableOf(first),
				Related: see(file.VersionSpan, "the file's version"),
				Help:    fmt.Sprintf("write %s %s", name, whereToWrite(pass, first.meant, file.Source)),
			}
			advice.tryMoves(&finding, losses)
			reportOldNames(pass, finding, losses)
		}
	},
}
