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
		return strings.Join(names[:maxNames-1], ", ") + " and " + strconv.Itoa(len(names)-maxNames+1) + " more"
	}
	return strings.Join(names, ", ")
}
