package show

import "strings"

// Style is a terminal colour or weight.
type Style string

// The styles.
const (
	Bold   Style = "1"
	Red    Style = "1;31"
	Green  Style = "1;32"
	Yellow Style = "1;33"
	Blue   Style = "1;34"
	Cyan   Style = "1;36"
)

// Paint sets text in the style, if colour is on.
func (s Style) Paint(color bool, text string) string {
	if !color || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// Columns makes rows of cells safe for a terminal and aligns them. A column of empty cells is dropped.
func Columns(rows [][]string) []string {
	lines := make([]string, len(rows))
	for column := 0; len(rows) > 0 && column < len(rows[0]); column++ {
		width := 0
		for _, row := range rows {
			width = max(width, Width(Terminal(row[column])))
		}
		for i, row := range rows {
			if width > 0 {
				lines[i] += Pad(Terminal(row[column]), width+len("   "))
			}
		}
	}
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return lines
}
