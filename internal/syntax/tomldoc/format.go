package tomldoc

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// DateTime is a TOML date or time as it was written. No key of containerd takes one.
type DateTime string

// Format spells a TOML value on one line, in a form that every dialect reads back unchanged.
func Format(value any) string {
	switch v := value.(type) {
	case string:
		return quote(v)
	case float64:
		return formatFloat(v)
	case []any:
		items := make([]string, len(v))
		for i, item := range v {
			items[i] = Format(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	case map[string]any:
		if len(v) == 0 {
			return "{}"
		}
		pairs := make([]string, 0, len(v))
		for _, name := range slices.Sorted(maps.Keys(v)) {
			pairs = append(pairs, QuoteName(name)+" = "+Format(v[name]))
		}
		return "{ " + strings.Join(pairs, ", ") + " }"
	default:
		return fmt.Sprint(v)
	}
}

func formatFloat(number float64) string {
	switch {
	case math.IsNaN(number):
		return "nan"
	case math.IsInf(number, 1):
		return "inf"
	case math.IsInf(number, -1):
		return "-inf"
	}
	text := strconv.FormatFloat(number, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}

// quote spells a string, which TOML escapes as it does a name.
func quote(text string) string {
	spelled := QuoteName(text)
	if spelled == text {
		return `"` + text + `"`
	}
	return spelled
}

// IsZero reports whether a value is "", 0, false, [] or an empty table.
func IsZero(value any) bool {
	switch v := value.(type) {
	case []any:
		return len(v) == 0
	case map[string]any:
		return len(v) == 0
	default:
		return v == nil || v == "" || v == false || v == int64(0) || v == float64(0)
	}
}

// Equal reports whether two TOML values have the same type and content.
func Equal(a, b any) bool {
	switch v := a.(type) {
	case []any:
		other, ok := b.([]any)
		return ok && slices.EqualFunc(v, other, Equal)
	case map[string]any:
		other, ok := b.(map[string]any)
		return ok && maps.EqualFunc(v, other, Equal)
	case float64:
		other, ok := b.(float64)
		return ok && (v == other || math.IsNaN(v) && math.IsNaN(other))
	default:
		return a == b
	}
}

// TypeName names a value's TOML type with its article, for messages.
func TypeName(value any) string {
	switch value.(type) {
	case string:
		return "a string"
	case int64:
		return "an integer"
	case float64:
		return "a float"
	case bool:
		return "a boolean"
	case []any:
		return "an array"
	case DateTime:
		return "a date"
	default:
		return "a table"
	}
}
