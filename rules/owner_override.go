package rules

import (
	"fmt"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var ownerOverride = &lint.Rule{
	ID:       "owner-override",
	Severity: lint.Warning,
	Summary:  "One owner's file overrides a value that another owner wrote",
	Explanation: "A later file may set a key again on purpose. When `owners` in .ctrdlint.toml gives the two " +
		"files to different owners, the first probably does not know: its file still says a value that the node " +
		"does not run with.",
	Avoid: `# config.toml, owned by the image build
oom_score = -999

# conf.d/99-gpu.toml, owned by the GPU operator
oom_score = -500`,
	Prefer: `# config.toml, owned by the image build, and no other file
oom_score = -999`,
	Releases: "all",
	Run: func(pass *lint.Pass) {
		if pass.Target.Owners == nil {
			return
		}
		for _, write := range pass.Result.Writes {
			if write.Fate == merge.Overridden && write.Key[0] != "version" && write.Key[0] != "imports" {
				checkOverride(pass, write, settingsOf(pass).Lookup(write.Moved))
			}
		}
	},
}

func checkOverride(pass *lint.Pass, write *merge.Write, winner *merge.Value) {
	first, second := pass.Target.Owner(write.Span.File), pass.Target.Owner(winner.Span().File)
	if first == "" || second == "" || first == second || len(winner.Writes()) == 0 {
		return
	}
	last := winner.Writes()[len(winner.Writes())-1]
	if profile.Same(last.Data, write.Data) {
		return
	}
	name := keys.Short(write.Key)
	change := spell(pass, write.Key, write.Data) + " -> " + spell(pass, write.Key, winner.Data())
	pass.Report(lint.Finding{
		Message: fmt.Sprintf("%s overrides %s, which %s sets", second, name, first), Subject: name,
		Span: winner.Span(), Label: "this value wins", Writes: []*merge.Write{write},
		Related: []lint.Related{{Span: write.Span, Lost: name, Message: change}},
		Help: "let one owner set it; if the override is agreed, say so above this line: " +
			"`# ctrdlint:ignore owner-override REASON`",
	})
}
