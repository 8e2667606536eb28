package check

import (
	"fmt"
	"slices"
	"strings"

	"ctrdlint/internal/discover"
	"ctrdlint/lint"
)

// nameOwners says in a finding whose files take part.
func nameOwners(t *discover.Target, finding *lint.Finding) {
	if t.Owners == nil {
		return
	}
	first := t.Owner(finding.Span.File)
	owners := []string{first}
	finding.Related = slices.Clone(finding.Related)
	for i, related := range finding.Related {
		if owner := t.Owner(related.Span.File); owner != "" && owner != first {
			finding.Related[i].Message = strings.TrimSpace(fmt.Sprintf("%s (owner: %s)", related.Message, owner))
			if !slices.Contains(owners, owner) {
				owners = append(owners, owner)
			}
		}
	}
	var notes []string
	if first != "" {
		notes = append(notes, "owner: "+first)
	}
	if len(owners) > 1 {
		notes = append(notes, "also involved: "+strings.Join(owners[1:], ", "))
	}
	if len(notes) > 0 && finding.Rule != "owner-override" { // That rule names them itself.
		finding.Message += " [" + strings.Join(notes, "; ") + "]"
	}
}
