package rewrite

import (
	"slices"
	"strings"

	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// Repair is a change to the way in which a template prints a line.
type Repair struct {
	Edits   []Edit
	Summary string
}

var (
	printedValue = pattern(`(?s)^(\{\{[-~]?\s*|\$\{~?\s*|<%=\s*)(.*?)(\s*[-~]?(?:\}\}|\}|%>))$`)
	operators    = pattern(`\s(?:and|or|if|not|in|is|[=!<>]=|[-+*/~<>])\s|^not\s`)
	trimAfter    = pattern(`\s?[-~](?:\}\}|%\}|\}|%>)`)
	trimBefore   = pattern(`(?:\{\{|\{%|%\{|<%)[-~]`)
)

// Repairs returns the ways to make a template print valid TOML on the line that holds a place of a node's file.
func Repairs(at source.Span) []Repair {
	data := text.Content(at.File)
	line := spanOf(at.File, lineStart(data, at.Start), lineEnd(data, at.Start))
	return append(lineBreaks(text.Of(line)), conversions(line)...)
}

// lineBreaks returns the ways to keep a line break that a tag trims away.
func lineBreaks(line text.Text) []Repair {
	var repairs []Repair
	var previous source.Span
	for _, piece := range line {
		span := piece.Span
		if !previous.IsZero() && isSameFile(piece.Via, previous) {
			span = piece.Via
		}
		if isSameFile(previous, span) && previous.End < span.Start {
			repairs = append(repairs, untrimmed(spanOf(span.File, previous.End, span.Start))...)
		}
		if !isBlank(piece.Data) {
			previous = span
		}
	}
	return repairs
}

func untrimmed(gap source.Span) []Repair {
	const summary = "keep the line break that the tag trims"
	var repairs []Repair
	data := text.Content(gap.File)
	add := func(start, end int, with string) {
		repairs = append(repairs, Repair{[]Edit{{spanOf(gap.File, start, end), with}}, summary})
	}
	if !strings.Contains(gap.Text(), "\n") {
		return nil
	}
	for _, at := range slices.Backward(trimAfter().FindAllStringIndex(gap.Text(), -1)) {
		start, mark := gap.Start+at[0], gap.Start+at[0]+strings.IndexAny(gap.Text()[at[0]:], "-~")
		if !strings.HasSuffix(data[:start], "*/") { // A Go comment must touch its braces.
			start = mark
		}
		add(start, mark+1, "")
	}
	for _, at := range trimBefore().FindAllStringIndex(gap.Text(), -1) {
		end := gap.Start + at[1]
		if strings.HasPrefix(data[end:], " /*") {
			add(end-1, end+1, "")
		} else {
			add(end-1, end, "")
		}
	}
	// Ansible drops the line break after a block tag, so the line needs a second one.
	if first, _, _ := strings.Cut(gap.Text(), "\n"); strings.HasSuffix(strings.TrimSpace(first), "%}") {
		add(lineEnd(data, gap.Start), lineEnd(data, gap.Start), newlineOf(gap.File))
	}
	return repairs
}

// conversions returns the ways to have a placeholder that is a whole value print it as TOML.
func conversions(line source.Span) []Repair {
	key, value := cutPair(line.Text())
	v := viewOf(text.Of(line), len(key)-1)
	pairs := v.placeholders()
	if value == "" || len(pairs) != 2 {
		return nil
	}
	start := strings.LastIndex(v.data, pairs[0])
	span, _ := v.extent(start, start+len(pairs[0]))
	parts := printedValue().FindStringSubmatch(pairs[1])
	if parts == nil || span.Text() != pairs[1] {
		return nil
	}
	if value != pairs[0] {
		if strings.Trim(value, `"'`) != pairs[0] {
			return nil
		}
		span, _ = v.extent(start-1, start+len(pairs[0])+1) // The quotes go.
	}
	var repairs []Repair
	for _, form := range formsOf(parts[1], parts[2], pairs[0]) {
		spelled := parts[1] + form + parts[3]
		repairs = append(repairs, Repair{[]Edit{{span, spelled}}, "print the value as " + spelled})
	}
	return repairs
}

// formsOf returns the expressions that may print another in the type that its text suggests.
func formsOf(opening, expression, printed string) []string {
	isFlag := slices.Contains([]string{"true", "false", "yes", "no", "on", "off"}, strings.ToLower(printed))
	isNumber := strings.Trim(printed, "0123456789.e+-") == ""
	switch {
	case strings.HasPrefix(opening, "$"):
		return []string{"jsonencode(" + expression + ")"}
	case strings.HasPrefix(opening, "<"):
		return []string{expression + ".to_json"}
	case strings.ContainsAny(expression[:min(len(expression), 1)], ".$") || strings.Contains(expression, " ."):
		if isNumber {
			return []string{expression + " | int64"}
		}
		return []string{expression + " | toJson"}
	}
	if operators().MatchString(expression) {
		expression = "(" + expression + ")"
	}
	switch {
	case printed == "True" || printed == "False":
		return []string{expression + " | lower"}
	case isFlag:
		return []string{expression + " | bool | lower"}
	case isNumber:
		return []string{expression + " | int"}
	}
	return []string{expression + " | to_json", expression + " | tojson"}
}
