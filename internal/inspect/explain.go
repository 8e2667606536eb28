package inspect

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/registry"
	"ctrdlint/internal/show"
	"ctrdlint/internal/suggest"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge"
)

// story is all that bears on one setting.
type story struct {
	key    merge.Key
	value  *merge.Value
	writes []*merge.Write
	// named is set if the query names the setting itself, not a table above it.
	named bool
}

// Explain says why the settings that a query names have their values, or where an image would be pulled from.
func (v View) Explain(query string) (string, error) {
	settings := cri.Of(v.Result)
	stories := v.stories(settings)
	for _, foldCase := range []bool{false, true} {
		if matched := matching(stories, query, foldCase); len(matched) > 0 {
			return v.tell(matched), nil
		}
	}
	if image, err := registry.ParseImage(query); err == nil && strings.ContainsAny(query, "/:@") {
		return v.explainImage(settings, image)
	}
	var names []string
	for _, each := range stories {
		names = append(names, each.key.Last())
	}
	hint := "`ctrdlint dump` lists the keys; an image needs a / or a tag"
	if meant, _ := suggest.Closest(query[strings.LastIndexByte(query, '.')+1:], names); meant != "" {
		hint = "did you mean " + meant + "?"
	}
	return "", fmt.Errorf("no key of containerd %s or of these files ends in %q; %s", v.Result.Release, query, hint)
}

// stories returns one for each setting that the daemon has or that somebody wrote, in key order.
func (v View) stories(settings *cri.Settings) []*story {
	byKey := map[string]*story{}
	at := func(key merge.Key) *story {
		if byKey[key.String()] == nil {
			byKey[key.String()] = &story{key: key}
		}
		return byKey[key.String()]
	}
	for value := range v.Result.Config.Leaves() {
		at(value.Key()).value = value
	}
	for _, write := range v.Result.Writes {
		if _, isTable := write.Data.(map[string]any); !isTable {
			told := at(suggest.Meant(settings, write))
			told.writes = append(told.writes, write)
		}
	}
	stories := make([]*story, 0, len(byKey))
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		stories = append(stories, byKey[key])
	}
	return stories
}

func matching(stories []*story, query string, foldCase bool) []*story {
	parts, ok := tomldoc.ParseKey(query)
	if !ok {
		return nil
	}
	// Names are compared as dotted text, so that a plugin's name may go without quotes or in part.
	dotted := func(key merge.Key) string {
		text := "." + strings.Join(key, ".") + "."
		if foldCase {
			return strings.ToLower(text)
		}
		return text
	}
	wanted := dotted(parts)
	var named, below []*story
	for _, each := range stories {
		names := []merge.Key{each.key, keys.Newest(each.key), keys.In(2, each.key)}
		for _, write := range each.writes {
			names = append(names, write.Key)
		}
		if slices.ContainsFunc(names, func(name merge.Key) bool { return strings.HasSuffix(dotted(name), wanted) }) {
			named = append(named, &story{each.key, each.value, each.writes, true})
		} else if slices.ContainsFunc(names, func(name merge.Key) bool { return strings.Contains(dotted(name), wanted) }) {
			below = append(below, each)
		}
	}
	if len(named) > 0 {
		return named
	}
	return below
}

func (v View) tell(stories []*story) string {
	var out strings.Builder
	// For a whole table, the settings that nobody wrote are a count.
	written := slices.DeleteFunc(slices.Clone(stories), func(each *story) bool { return !each.named && len(each.writes) == 0 })
	if len(written) == 0 {
		written = stories
	}
	for i, each := range written {
		if i > 0 {
			out.WriteByte('\n')
		}
		out.WriteString(show.Bold.Paint(v.Color, v.Line(each.key.String())) + "\n")
		v.rows(&out, each.writes, func(write *merge.Write) []string {
			pair := v.Line(tomldoc.QuoteName(write.Key.Last())) + " = " + show.Cut(v.TOML(write.Key, write.Data), maxValue)
			return []string{v.place(write.Span), pair}
		})
		out.WriteString("  => " + v.verdict(each) + "\n")
	}
	if rest := len(stories) - len(written); rest > 0 {
		fmt.Fprintf(&out, "\nand %s at the default\n", show.Count(rest, "more setting"))
	}
	return out.String()
}

func (v View) verdict(told *story) string {
	if told.value == nil {
		switch handler := cri.HandlerOf(told.key); {
		case len(told.key) == 1 && told.key[0] == "version":
			return fmt.Sprintf("the daemon acts on version %d", v.Result.Version)
		case len(told.key) == 1 && told.key[0] == "imports":
			return fmt.Sprintf("%s loaded; `ctrdlint trace` lists them", show.Count(len(v.Result.Files), "file"))
		case handler != "" && !slices.Contains(cri.Of(v.Result).Handlers(), handler):
			return v.Line(fmt.Sprintf("not set: the node has no runtime %q", handler))
		default:
			return "not set: the daemon has no such value"
		}
	}
	value := v.TOML(told.key, told.value.Data())
	if !told.value.Span().IsZero() {
		return value + ", " + show.Terminal(writtenAt(told.value))
	}
	if slices.ContainsFunc(told.writes, func(write *merge.Write) bool {
		return write.Fate != merge.InEffect && tomldoc.Equal(write.Data, told.value.Data())
	}) {
		return value + ", the default; it looks like what was written, but that is not in effect"
	}
	return value + ", the default"
}

func writtenAt(value *merge.Value) string {
	if len(value.Writes()) == 0 {
		return origin(value)
	}
	return "written at " + origin(value)
}
