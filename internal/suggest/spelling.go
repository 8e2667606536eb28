// Package suggest guesses what the author of an unknown name meant.
package suggest

import "strings"

// Closest returns the candidate that a word most probably misspells, or "" if none is near.
// Sure is set when it is very near, and no other candidate is as near.
func Closest(word string, candidates []string) (best string, sure bool) {
	word = squash(word)
	least, tied := max(len(word)/4, 1)+1, false
	for _, candidate := range candidates {
		squashed := squash(candidate)
		if gap := len(squashed) - len(word); gap > least || -gap > least {
			continue
		}
		if distance := editDistance(word, squashed); distance < least {
			best, least, tied = candidate, distance, false
		} else if distance == least {
			tied = true
		}
	}
	return best, best != "" && !tied && least <= min(len(word)/5, 2)
}

// squash drops letter case and separators, so that systemd_cgroup equals SystemdCgroup.
func squash(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

// editDistance counts insertions, deletions, changes and swaps of neighbours.
func editDistance(a, b string) int {
	before, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		before, previous, row = previous, row, before
		row[0] = i + 1
		for j := range len(b) {
			change := previous[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, previous[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], before[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
