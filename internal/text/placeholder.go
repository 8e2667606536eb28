package text

import "strings"

// HasPlaceholder reports whether some bytes hold the spelling of an unknown text.
func HasPlaceholder(data string) bool { return strings.Contains(data, standInPrefix) }
