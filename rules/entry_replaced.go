package rules

import (
	"fmt"

	"ctrdlint/internal/remedy"
	"ctrdlint/internal/show"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var entryReplaced = &lint.Rule{
	ID:       "entry-replaced",
	Severity: lint.Error,
	Summary:  "A proxy plugin or stream processor is replaced whole",
	Explanation: "An entry of `proxy_plugins` or `stream_processors` takes the place of an earlier or built-in " +
		"entry of the same name. The keys that it leaves out become empty.",
	Avoid: `# A drop-in, after a file that defines this proxy
[proxy_plugins.stargz]
type = "snapshot"`,
	Prefer: `[proxy_plugins.stargz]
type = "snapshot"
address = "/run/stargz/grpc.sock"`,
	Releases: "all",
	Fixes:    remedy.By(remedy.CopyToLaterTable),
	Run: func(pass *lint.Pass) {
		for _, losses := range byCause(lossesByFate(pass, merge.EntryReplaced)) {
			entry := losses[0].Scope.String()
			reportLosses(pass, lint.Finding{
				Message: fmt.Sprintf("this table replaces %s whole, and discards %s", entry, valuesLost(losses)),
				Span:    losses[0].Cause, Subject: entry, Help: "repeat every key of the entry here",
			}, losses)
		}
		for _, builtIn := range settingsOf(pass).Profile.Root.Member("stream_processors").Members {
			entry := pass.Result.Config.Get("stream_processors", builtIn.Name)
			var emptied []string
			for _, member := range entry.Members() {
				if tomldoc.IsZero(member.Data()) && member.Span().IsZero() {
					emptied = append(emptied, member.Name())
				}
			}
			if len(emptied) > 0 {
				pass.Report(lint.Finding{
					Severity: lint.Warning, Span: entry.Span(), Subject: entry.Key().String(),
					Message: "this table replaces the built-in stream processor whole, and empties its " +
						show.List(emptied),
					Help: "repeat every key of the entry here; `ctrdlint dump` on an empty file shows them",
				})
			}
		}
	},
}
