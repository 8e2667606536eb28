package inspect

import (
	"fmt"
	"strings"

	"ctrdlint/internal/reference"
	"ctrdlint/internal/show"
	"ctrdlint/internal/suggest"
	"ctrdlint/merge/release"
)

// Key returns the reference entries of the keys that end in a query, as a release has them.
func Key(query string, rel release.Release, printer show.Printer) (string, error) {
	found := reference.Find(query)
	if len(found) == 0 {
		return "", fmt.Errorf("no key of any known containerd release ends in %q; %s", query,
			hintFor(query, nil, "docs/keys.md lists them"))
	}
	cards := make([]string, len(found))
	for i, entry := range found {
		card := entry.Card(rel)
		var rows [][]string
		for _, fact := range card.Facts {
			rows = append(rows, []string{fact.Label, strings.ReplaceAll(fact.Text, "`", "")})
		}
		lines := append(strings.Split(wrap(card.Meaning, 100), "\n"), show.Columns(rows)...)
		if names := entry.Members(rel); len(names) > 0 {
			lines = append(lines, strings.Split(wrap("Its keys are "+strings.Join(names, ", ")+".", 100), "\n")...)
		}
		cards[i] = printer.Paint(show.Bold, card.Name) + "\n  " + strings.Join(lines, "\n  ") + "\n"
	}
	return strings.Join(cards, "\n"), nil
}

// hintFor names the key, among those of the reference and some more, that a query may be a misspelling of.
func hintFor(query string, names []string, otherwise string) string {
	for _, entry := range reference.Entries() {
		names = append(names, entry.Key.Last(), entry.In(2).Last())
	}
	last := query[strings.LastIndexByte(query, '.')+1:]
	if meant, _ := suggest.Closest(last, names); meant != "" && meant != last {
		return "did you mean " + meant + "?"
	}
	return otherwise
}

// unsetNote follows the entry of a key that has no value in a node's merged config.
func unsetNote(query string) string {
	if reference.Find(query)[0].File == reference.Hosts {
		return "  => set for each registry; `ctrdlint explain IMAGE` shows the hosts that a pull uses\n"
	}
	return "  => not set in these files\n"
}
