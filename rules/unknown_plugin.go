package rules

import (
	"fmt"
	"strings"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/reason"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var unknownPlugin = &lint.Rule{
	ID:       "unknown-plugin",
	Severity: lint.Warning,
	Summary:  "No plugin reads a table under [plugins]",
	Explanation: "containerd ignores the table without a word, and the dump of 2.x even prints it. A plugin's name needs quotes. " +
		"A snapshotter that upstream lacks is a note, since builds such as k3s add their own.",
	Avoid:         "[plugins.io.containerd.grpc.v1.cri]\nenable_selinux = true",
	Prefer:        "[plugins.\"io.containerd.grpc.v1.cri\"]\nenable_selinux = true",
	Releases:      "all",
	RunsOnPartial: true,
	Run: func(pass *lint.Pass) {
		for _, group := range unknownsOfKind(pass, unexplained, func(key unknown) bool { return key.Fate == merge.UnknownPlugin }) {
			first := group[0]
			name := first.Key[1]
			message := fmt.Sprintf("containerd has no plugin %q, and ignores its table", name)
			if first.Reason == reason.NoSettings {
				message = fmt.Sprintf("the plugin %q has no settings, so its table is ignored", name)
			}
			if !first.guess.Sure && strings.HasPrefix(name, keys.SnapshotterPrefix) {
				pass.Report(lint.Finding{
					Severity: lint.Note, Message: message, Span: textOf(first.Write), Subject: first.Scope.String(),
					Help: "this is right only for a build of containerd that has the snapshotter built in",
				})
				continue
			}
			reportUnknown(pass, group, message, "delete the table, or look up the plugin's name with `ctrdlint dump`")
		}
	},
}
