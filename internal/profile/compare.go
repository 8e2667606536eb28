package profile

import (
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/syntax/tomldoc"
)

// Same reports whether two TOML values mean the same to containerd, as "5m" and "5m0s" do, or 1 and 1.0.
func Same(a, b any) bool {
	switch value := a.(type) {
	case string:
		other, ok := b.(string)
		return ok && (value == other || isSameDuration(value, other))
	case int64:
		return a == b || float64(value) == b
	case float64:
		whole, isWhole := b.(int64)
		return tomldoc.Equal(a, b) || isWhole && value == float64(whole)
	case []any:
		other, ok := b.([]any)
		return ok && slices.EqualFunc(value, other, Same)
	case map[string]any:
		other, ok := b.(map[string]any)
		return ok && maps.EqualFunc(value, other, Same)
	default:
		return a == b
	}
}

func isSameDuration(a, b string) bool {
	first, errA := time.ParseDuration(a)
	second, errB := time.ParseDuration(b)
	return errA == nil && errB == nil && first == second
}

// Match returns the name of a key, in the newest config version that has one, which ends in a pattern.
// The pattern's parts may be globs, and may spell a dotted name without its quotes or in part.
func Match(key, pattern tomldoc.Key) (tomldoc.Key, bool) {
	return match(key, pattern, func(text string) string { return text })
}

// MatchFold is Match in any letter case.
func MatchFold(key, pattern tomldoc.Key) (tomldoc.Key, bool) {
	return match(key, pattern, strings.ToLower)
}

func match(key, pattern tomldoc.Key, fold func(string) string) (tomldoc.Key, bool) {
	fits := func(name, part string) bool {
		matched, _ := path.Match(fold(part), fold(name))
		return matched || part == "*"
	}
	dotted := func(key tomldoc.Key) string { return fold("." + strings.Join(key, ".")) }
	for version := keys.NewestVersion; version > 0; version-- {
		name := keys.In(version, key)
		tail := name[max(len(name)-len(pattern), 0):]
		if slices.EqualFunc(tail, pattern, fits) || strings.HasSuffix(dotted(name), dotted(pattern)) {
			return name, true
		}
	}
	return nil, false
}

// Form returns the name and value that a key of any config version has in this release. A key that changes
// its type is converted if the release has the successor, unless its value is zero and so asks for nothing.
func (p *Profile) Form(key tomldoc.Key, data any) (tomldoc.Key, any) {
	newest, converted := keys.NewestForm(key, data)
	if p.Root.At(newest) != nil && !tomldoc.IsZero(data) {
		return keys.In(p.ConfigVersion, newest), converted
	}
	return keys.In(p.ConfigVersion, key), data
}
