package sed

import (
	"ctrdlint/internal/assemble/build"
	"ctrdlint/internal/text"
)

// maxMatches bounds the matches that are remembered for one pattern.
const maxMatches = 500

func (m *machine) note(s *search, match []int, before, after string) {
	if len(m.matches[s]) < maxMatches {
		found := build.Match{Line: m.number, Before: before, After: after, Start: match[0], End: match[1]}
		m.matches[s] = append(m.matches[s], found)
	}
}

// noteResult records what c or d made of the line that its address has just matched.
func (m *machine) noteResult(c *command, after string) {
	if c.from == nil || c.negated {
		return
	}
	matches := m.matches[c.from.search]
	if len(matches) > 0 && matches[len(matches)-1].Line == m.number {
		matches[len(matches)-1].After = after
	}
}

// edits returns the searches that were tried in order to change something. A command whose address
// never matched did not try its own, so that one cause gives one edit without a match.
func (m *machine) edits(input text.Text) []build.Edit {
	var edits []build.Edit
	add := func(s *search, writes text.Text) {
		matches, tried := m.matches[s]
		if tried && s.pattern != nil {
			edits = append(edits, build.Edit{
				At: s.spelled.Origin(), Pattern: s.spelled.String(), Saw: input, Matches: matches, Writes: writes,
			})
		}
	}
	for at, c := range m.commands {
		if c.from != nil && !c.negated && !m.Quiet {
			if writes, changes := m.written(at); changes {
				add(c.from.search, writes)
			}
		}
		if c.name == 's' {
			add(c.substitution.search, c.spelled)
		}
	}
	return edits
}

// written returns the text that a command or a block writes, and whether it changes anything.
func (m *machine) written(at int) (writes text.Text, changes bool) {
	end := at
	if m.commands[at].name == '{' {
		end = m.commands[at].jump
	}
	for _, c := range m.commands[at : end+1] {
		switch c.name {
		case 's':
			return c.spelled, true
		case 'a', 'i', 'c', 'r':
			return c.text, true
		case 'd':
			changes = true
		}
	}
	return nil, changes
}
