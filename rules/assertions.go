package rules

import (
	"cmp"
	"slices"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/suggest"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

// intendedKey returns the newest name of the setting that a write was meant for, typos mended.
func intendedKey(pass *lint.Pass, write *merge.Write) merge.Key {
	return keys.Newest(suggest.Meant(settingsOf(pass), write))
}

// blameLoss points a failed assertion at what cost it a write, and at that write.
func blameLoss(finding *lint.Finding, write *merge.Write, name string) {
	finding.Span, finding.Label = cmp.Or(write.Cause, write.Span), "lost here: "+string(write.Fate)
	finding.Writes = append(finding.Writes, write)
	finding.Related = append(finding.Related, lint.Related{Span: write.Span, Lost: name, Message: string(write.Fate)})
	tail := write.Key[len(write.Key)-1:]
	if at := slices.Index(write.Key, "runtimes"); at >= 0 {
		tail = write.Key[at:]
	}
	finding.Help = "`ctrdlint explain " + tail.String() + "` shows each write and what displaced it"
}
