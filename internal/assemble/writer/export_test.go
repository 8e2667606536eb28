package writer

import (
	"fmt"
	"strings"
)

// Describe returns all that Find has read of an install, on one line.
func (i Install) Describe() string {
	return strings.TrimSpace(fmt.Sprintln(i.At, i.Name, i.version.spell(), i.values.spell(), i.when, i.unread))
}

// spell prints values on one line, with ? for what is unknown.
func (v *value) spell() string {
	var parts []string
	switch {
	case v == nil:
		return "-"
	case v.items != nil:
		for _, item := range v.items {
			parts = append(parts, item.spell())
		}
		return "[" + strings.Join(parts, " ") + "]"
	case v.members != nil:
		for _, name := range v.names() {
			if v.members[name] != nil {
				parts = append(parts, name+":"+v.members[name].spell())
			}
		}
		if v.isUnknown {
			parts = append(parts, "?")
		}
		return "{" + strings.Join(parts, " ") + "}"
	case v.isUnknown:
		return "?"
	default:
		return v.data
	}
}
