package plan

import (
	"maps"
	"slices"
)

// Counterpart replays the node's plan under the conditions of another node, which may be of another commit or release.
// Answers are matched by what they say, since the two may have other defaults, and so another order.
func (n *Machine) Counterpart(other *Machine) *Machine {
	wanted := map[string]string{}
	for _, choice := range other.asked {
		answer := min(other.changed[choice.Key], len(choice.Answers)-1)
		if answer > 0 {
			wanted[choice.Key] = choice.Answers[answer]
		}
	}
	// A changed answer may bring more questions to light. Each is settled once, so this ends.
	changed := map[string]int{}
	twin := n
	for {
		settled := len(wanted)
		for _, choice := range twin.asked {
			text, isOpen := wanted[choice.Key]
			if isOpen {
				changed[choice.Key] = max(0, slices.Index(choice.Answers, text))
				delete(wanted, choice.Key)
			}
		}
		if len(wanted) == settled {
			return twin
		}
		twin = n.replays.node(n.release, maps.Clone(changed))
	}
}
