package merge

import (
	"slices"

	"ctrdlint/internal/profile"
)

// asPrinted returns what `containerd config dump` shows, including what misleads.
func (s *simulation) asPrinted(plugins *cell) *Value {
	root := exportAddresses(s.assemble(plugins, true), false).
		with(&Value{key: Key{"version"}, data: int64(s.profile.ConfigVersion)}).
		with(s.printedImports())
	if s.has(profile.PrintsUnreadPlugins) {
		tables := *root.Get("plugins")
		for _, table := range s.plugins.members {
			unread := assembler{s, true}.verbatim(table, pluginKey(table.name))
			for value := range unread.Leaves() {
				value.unused = true
			}
			tables.add(unread)
		}
		tables.sortMembers()
		root = root.with(&tables)
	}
	for _, builtIn := range s.profile.Root.Member("timeouts").Members {
		if timeout := root.Get("timeouts", builtIn.Name); timeout.Text() == "" {
			root = root.with(&Value{key: timeout.key, data: builtIn.Default, unused: true})
		}
	}
	return root
}

func (s *simulation) printedImports() *Value {
	value := &Value{key: Key{"imports"}}
	for _, write := range s.result.Writes {
		if write.Fate == InEffect && slices.Equal(write.Moved, value.key) {
			value.writes, value.span = append(value.writes, write), write.Span
		}
	}
	if s.has(profile.PrintsLoadedFiles) {
		paths := []any{}
		for _, file := range s.result.Files {
			paths = append(paths, file.Path)
		}
		value.data = paths
		return value
	}
	builtIn, _ := s.profile.Root.Member("imports").Default.([]any)
	followsDefault := s.has(profile.FollowsDefaultImports)
	if followsDefault && len(value.writes) > 0 && value.writes[0].Span.File == s.result.Files[0].Source &&
		s.result.Files[0].ImportedBy.IsZero() {
		builtIn = []any{}
	}
	printed, seen := slices.Clone(builtIn), map[any]bool{}
	for _, item := range builtIn {
		seen[item] = true
	}
	for _, entry := range s.result.Imports {
		// A list that starts out nil takes the first file's entries as they are.
		if !seen[entry.Written] || len(builtIn) == 0 && entry.Span.File == s.result.Imports[0].Span.File {
			printed, seen[entry.Written] = append(printed, entry.Written), true
		}
	}
	value.data, value.unused = printed, len(builtIn) > 0 && len(s.result.Imports) == 0 && !followsDefault
	return value
}
