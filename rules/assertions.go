package rules

import (
	"cmp"
	"fmt"
	"slices"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/suggest"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

// intendedKey returns the newest name of the key that a write was meant for, with typos corrected.
func intendedKey(pass *lint.Pass, write *merge.Write) merge.Key {
	return keys.Newest(suggest.Meant(settingsOf(pass), write))
}

// blameLoss points a failed assertion at what cost it a write, and at that write.
func blameLoss(finding *lint.Finding, write *merge.Write, name string) {
	finding.Span, finding.Label = cmp.Or(write.Cause, write.Span), "lost here: "+string(write.Fate)
	finding.Writes = append(finding.Writes, write)
	finding.Related = append(finding.Related, lint.Related{Span: write.Span, Lost: name, Message: string(write.Fate)})
	tail := write.Key[len(write.Key)-1:]
	at := slices.Index(write.Key, "runtimes")
	if at >= 0 {
		tail = write.Key[at:]
	}
	finding.Help = "`ctrdlint explain " + tail.String() + "` shows each write and what displaced it"
}

// allowForUnseen turns a failed assertion about a key into a note if unknown text may set that key.
// Other findings are dropped then, but whoever asserts something must learn that it was not checked.
func allowForUnseen(pass *lint.Pass, finding *lint.Finding, key merge.Key) {
	unseen, may := pass.Result.MayHoldMore(key)
	if may {
		finding.Severity, finding.Help = lint.Note, "check the rendered file"
		finding.Message = fmt.Sprintf("whether %s is as .ctrdlint.toml or the flags ask is unknown", finding.Subject)
		finding.Span, finding.Label = unseen, "this text may set it"
	}
}
