package show

import (
	"strconv"
	"strings"
)

// maxNames is the length at which a list for people is cut.
const maxNames = 8

// Count spells a number with a noun whose plural takes an s.
func Count(number int, noun string) string {
	if number != 1 {
		noun += "s"
	}
	return strconv.Itoa(number) + " " + noun
}

// List joins names with commas, and counts those past the first few.
func List(names []string) string {
	if len(names) > maxNames {
		return ListUpTo(names, maxNames-1)
	}
	return strings.Join(names, ", ")
}

// ListUpTo joins at most a number of names with commas, and counts the rest.
func ListUpTo(names []string, most int) string {
	if len(names) > most {
		return strings.Join(names[:most], ", ") + " " + More(len(names)-most)
	}
	return strings.Join(names, ", ")
}

// More ends a list that was cut.
func More(number int) string { return "and " + strconv.Itoa(number) + " more" }

// MoreInJSON ends a list that was cut, and that the JSON format holds whole.
func MoreInJSON(number int) string { return More(number) + "; --format json lists them all" }
