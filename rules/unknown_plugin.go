package rules

import (
	"fmt"
	"strings"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/remedy"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var unknownPlugin = &lint.Rule{
	ID:       "unknown-plugin",
	Severity: lint.Warning,
	Summary:  "No plugin reads a table under [plugins]",
	Explanation: "containerd ignores the table silently, and the dump of 2.x even prints it. A plugin's name " +
		"needs quotes. A snapshotter that upstream lacks is a note, since builds such as k3s add their own.",
	Avoid: `[plugins.io.containerd.grpc.v1.cri]
enable_selinux = true`,
	Prefer: `[plugins."io.containerd.grpc.v1.cri"]
enable_selinux = true`,
	Releases:      "all",
	Symptoms:      []lint.Symptom{symptom.NoRuntime, symptom.IgnoredKey},
	Fixes:         remedy.By(remedy.UseMeantKeys),
	RunsOnPartial: true,
	Run: func(pass *lint.Pass) {
		isPlugin := func(key unknown) bool { return key.Fate == merge.UnknownPlugin }
		advice := newAdviser(pass)
		for _, group := range unknownsOfKind(pass, unexplained, isPlugin) {
			first := group[0]
			name := first.Key[1]
			finding := lint.Finding{
				Message: fmt.Sprintf("containerd has no plugin %q, and ignores its table", name),
				Help:    "delete the table, or look up the plugin's name with `ctrdlint dump`",
			}
			if first.Code == merge.ReasonNoSettings {
				finding.Message = fmt.Sprintf("the plugin %q reads no keys, so its table is ignored", name)
			}
			if first.guess.Sure || !strings.HasPrefix(name, keys.SnapshotterPrefix) {
				reportUnknown(advice, group, finding)
				continue
			}
			finding.Severity, finding.Span, finding.Subject = lint.Note, textOf(first.Write), first.Scope.String()
			finding.Help = "this is right only for a build of containerd that has the snapshotter built in"
			finding.AnyValue = true
			pass.Report(finding)
		}
	},
}
