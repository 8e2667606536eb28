package check

import (
	"slices"

	"ctrdlint/internal/assemble/writer"
)

// Editable returns the variant whose files are the user's own: the node as it boots, before any writer of its
// cluster has made its copies. It keeps the findings on what those writers need of it.
func (v Variant) Editable() Variant {
	if v.Booted == nil {
		return v
	}
	booted := *v.Booted
	booted.Findings = slices.Concat(booted.Findings, writer.Needs(v.Findings))
	return booted
}
