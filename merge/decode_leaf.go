package merge

import (
	"math"
	"slices"
	"time"

	"ctrdlint/internal/profile"
	"ctrdlint/internal/syntax/tomldoc"
)

// leaf converts a value to the type of its field.
func (d *decoder) leaf(field *profile.Field, c *cell, key Key) *cell {
	if d.isIgnoredHeader(field, c) {
		c.lose(key, loss{fate: ZeroIgnored})
		return nil
	}
	if field.Boxed && c.isTable() {
		d.unknown(c, key)
		return nil
	}
	data, ok := d.convert(field.Kind, c.value())
	text, isText := c.data.(string)
	_, isArray := c.data.([]any)
	number, _ := data.(int64)
	switch {
	case d.perPod && (number < 0 || number > math.MaxUint32): // The shim's numbers are all uint32.
		return d.reject(field, c, key)
	case ok && c.kind == leafValue:
		converted := *c
		converted.data = data
		return &converted
	case isText && (field.Kind == profile.Duration || field.Kind == profile.Nanoseconds):
		return d.rejectAs(c, key, `must be a duration such as "10s", not `+tomldoc.Format(text))
	case field.Kind == profile.Strings && (isArray || c.kind == tableArrayValue):
		return d.rejectAs(c, key, "must hold strings only")
	default:
		return d.reject(field, c, key)
	}
}

// isIgnoredHeader reports whether c is a header with nothing below it, which some decoders let name any key.
func (d *decoder) isIgnoredHeader(field *profile.Field, c *cell) bool {
	return field.IsLeaf() && d.isEmptyHeader(c) &&
		(field.Kind != profile.Strings || !d.inFileOrder && !tomldoc.IsZero(field.Default))
}

func (d *decoder) isEmptyHeader(c *cell) bool {
	return c.isTable() && len(c.members) == 0 && d.has(profile.IgnoresEmptyTableForValue) && (!d.inFileOrder || !c.node.Inline)
}

func (d *decoder) convert(kind profile.Kind, data any) (any, bool) {
	if kind == profile.Duration || kind == profile.Nanoseconds {
		return d.duration(kind, data)
	}
	switch value := data.(type) {
	case string:
		return data, kind == profile.String
	case bool:
		return data, kind == profile.Bool
	case float64:
		return data, kind == profile.Float
	case int64:
		if kind == profile.Float {
			return float64(value), d.has(profile.TakesIntForFloat)
		}
		return data, kind == profile.Int
	case []any:
		return data, kind == profile.Strings && !slices.ContainsFunc(value, func(item any) bool {
			_, isText := item.(string)
			return !isText
		})
	default:
		return nil, false
	}
}

func (d *decoder) duration(kind profile.Kind, data any) (any, bool) {
	switch value := data.(type) {
	case string:
		if d.result.IsUnknown(value) {
			return data, true
		}
		parsed, err := time.ParseDuration(value)
		return parsed.String(), err == nil
	case int64:
		return time.Duration(value).String(), value == 0 || kind == profile.Nanoseconds ||
			d.has(profile.TakesIntForDuration)
	case float64:
		// go-toml v1 prints the value and parses that, and 0.0 prints as 0.
		return "0s", value == 0 && kind == profile.Duration && d.profile.Dialect == tomldoc.V1
	default:
		return nil, false
	}
}
