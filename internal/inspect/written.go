package inspect

import (
	"cmp"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/suggest"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

// Written is what became of one write.
type Written struct {
	// Key is the one that the write was meant for, under the release's own names.
	Key merge.Key
	// Fate says whether the write counts and why not, and Value what the node has at that key and from where.
	Fate, Value string
	// Source is the text that gives the node that value, if that is not the write's own line. It may be zero.
	Source source.Span
}

// Written says what became of a write.
func (v View) Written(write *merge.Write) Written {
	key := suggest.Meant(cri.Of(v.Result), write)
	value := v.Result.Config.Get(key...)
	verdict := v.verdict(&story{key: key, value: value, writes: []*merge.Write{write}})
	told := Written{Key: key, Fate: v.Fate(write), Value: v.Line(verdict)}
	if write.Fate == merge.InEffect {
		told.Source = definitionOf(write)
		return told
	}
	var winner source.Span
	if writes := value.Writes(); len(writes) > 0 {
		winner = writes[len(writes)-1].Span.Origin()
	}
	told.Source = cmp.Or(winner, write.Cause.Origin())
	return told
}

// Fate says whether a write counts, and why not.
func (v View) Fate(write *merge.Write) string { return v.fate(write) }
