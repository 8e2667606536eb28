package merge

import (
	"cmp"
	"iter"
	"slices"

	"ctrdlint/internal/profile"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge/source"
)

// mergeTop merges a file's decoded keys outside [plugins] into those of the earlier files.
func (s *simulation) mergeTop(field *profile.Field, merged, later *cell, key Key) {
	merged.span, merged.writes = later.span, append(merged.writes, later.writes...)
	for _, member := range later.members {
		memberField, memberKey, earlier := field.Step(member.name), key.Child(member.name), merged.get(member.name)
		switch {
		case field.Kind == profile.Map && earlier != nil:
			replaceEntry(earlier, member, memberKey)
		case field.Kind == profile.Map:
			merged.put(member)
		case !memberField.IsLeaf():
			if earlier == nil {
				earlier = newTable(member.name, member.span)
				merged.put(earlier)
			}
			s.mergeTop(memberField, earlier, member, memberKey)
		case tomldoc.IsZero(member.data) && earlier != nil && !tomldoc.IsZero(earlier.data):
			member.lose(memberKey, loss{fate: ZeroIgnored, cause: earlier.span})
		case tomldoc.IsZero(member.data) && !tomldoc.IsZero(memberField.Default):
			member.lose(memberKey, loss{fate: ZeroIgnored})
		case earlier == nil:
			merged.put(member)
		case memberField.Kind == profile.Strings:
			items, _ := earlier.data.([]any)
			added, _ := member.data.([]any)
			if len(earlier.writes) == 1 {
				items = slices.Clone(items) // The first list is also its write's data.
			}
			items = append(items, added...)
			earlier.data = items
			earlier.span, earlier.writes = member.span, append(earlier.writes, member.writes...)
		default:
			earlier.lose(memberKey, loss{fate: Overridden, cause: member.span})
			*earlier = *member
		}
	}
}

// replaceEntry puts a later entry of a top-level map in the place of an earlier one, whole.
func replaceEntry(earlier, later *cell, key Key) {
	markOverridden(earlier, later, key)
	earlier.lose(key, loss{fate: EntryReplaced, cause: later.span})
	*earlier = *later
}

// markOverridden settles those earlier writes whose very key the later table sets as well.
func markOverridden(earlier, later *cell, key Key) {
	if !earlier.isTable() || !later.isTable() {
		earlier.lose(key, loss{fate: Overridden, cause: later.span})
		return
	}
	for _, member := range later.members {
		if same := earlier.get(member.name); same != nil {
			markOverridden(same, member, key.Child(member.name))
		}
	}
}

// mergePlugins merges a file's plugin tables into those of the earlier files.
func (s *simulation) mergePlugins(later *cell) {
	if !s.has(profile.ReplacesPlugins) {
		mergeCell(s.plugins, later, Key{"plugins"}, Overridden)
		return
	}
	s.plugins.writes = append(s.plugins.writes, later.writes...)
	discarded := newTable("plugins", source.Span{})
	for _, table := range later.members {
		if earlier := s.plugins.get(table.name); earlier != nil {
			discarded.put(earlier)
		}
		s.plugins.put(table)
	}
	mergeCell(s.replaced, discarded, Key{"plugins"}, Overridden)
}

// mergeCell merges tables at every depth; anything else is replaced, and meets the given fate.
func mergeCell(earlier, later *cell, key Key, fate Fate) {
	if !earlier.isTable() || !later.isTable() {
		how := loss{fate: fate, cause: later.span}
		if later.derived {
			how.fate, how.reason = LostInMigration, ReasonResetByMigration
		}
		earlier.lose(key, how)
		*earlier = *later
		return
	}
	earlier.span, earlier.writes = cmp.Or(later.span, earlier.span), append(earlier.writes, later.writes...)
	for _, member := range later.members {
		if same := earlier.get(member.name); same != nil {
			mergeCell(same, member, key.Child(member.name), fate)
		} else {
			earlier.put(member)
		}
	}
}

// listed yields each string of a top-level list with its place. It may be called on nil.
func (c *cell) listed() iter.Seq2[string, source.Span] {
	return func(yield func(string, source.Span) bool) {
		if c == nil {
			return
		}
		texts := c.texts()
		for _, write := range c.writes {
			for _, span := range write.Items {
				if !yield(texts[0], span) {
					return
				}
				texts = texts[1:]
			}
		}
	}
}
