package lint

import (
	"cmp"
	"slices"
	"strings"

	"ctrdlint/merge"
)

// Symptom is an error message that a program prints when a rule's finding is on the node.
type Symptom struct {
	// Text is the part of the message that identifies it. A word in angle brackets stands for any text, as in
	// `no runtime for "<handler>" is configured`.
	Text string
	// Program names what prints it.
	Program string
	// Key is a part of the name of the keys whose loss causes it, and may be one of the words in angle brackets.
	// Several have spaces between them. It is empty if no loss does.
	Key string
	// NeedsKey says that only a finding which names Key is a cause, even if it lists no lost line.
	NeedsKey bool
	// Otherwise says what else to look at if no line of the config causes it. It may be empty.
	Otherwise string
}

// Match reports whether a message or a line of a log has the symptom, and returns the texts that stand for the
// words in angle brackets. Letter case, quotes, backslashes and line breaks make no difference, since each
// program that passes an error on quotes and wraps it again.
func (s Symptom) Match(message string) (values map[string]string, found bool) {
	message = unquoted(strings.ToValidUTF8(message, "?"))
	values = map[string]string{}
	const fewestWords = 4 // People also paste only a part of the text.
	if strings.Count(message, " ") >= fewestWords-1 && strings.Contains(lowerASCII(unquoted(s.Text)), lowerASCII(message)) {
		return values, true
	}
	name := ""
	for rest := unquoted(s.Text); rest != ""; {
		literal, after, _ := strings.Cut(rest, "<")
		at := strings.Index(lowerASCII(message), lowerASCII(literal))
		if at < 0 {
			return nil, false
		}
		if name != "" {
			values[name] = strings.TrimSpace(message[:at])
		}
		message = message[at+len(literal):]
		name, rest, _ = strings.Cut(after, ">")
	}
	if name != "" { // At the end of the text, it stands for one word.
		values[name], _, _ = strings.Cut(message, " ")
	}
	return values, true
}

// Concerns reports whether a finding of a rule with this symptom can be its cause. One about lost lines can only
// if it names the symptom's Key. The values are those that Match has returned.
func (s Symptom) Concerns(finding Finding, values map[string]string) bool {
	names := []string{finding.Subject}
	for _, related := range finding.Related {
		names = append(names, related.Lost)
	}
	isLoss := false
	for _, write := range finding.Writes {
		names, isLoss = append(names, write.Key.String()), isLoss || write.Fate != merge.InEffect
	}
	squash := func(name string) string { return strings.ReplaceAll(lowerASCII(name), "_", "") }
	if s.NeedsKey {
		names = append(names, finding.Message, finding.Help, finding.Span.Text())
	}
	named := squash(strings.Join(names, " "))
	return !isLoss && !s.NeedsKey || s.Key == "" || slices.ContainsFunc(strings.Fields(s.Key), func(key string) bool {
		return strings.Contains(named, squash(cmp.Or(values[strings.Trim(key, "<>")], key)))
	})
}

// unquoted returns a text without quotes and backslashes, and with single spaces.
func unquoted(text string) string {
	return strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		if strings.ContainsRune("\\\"'`“”‘’", r) {
			return -1
		}
		return r
	}, text)), " ")
}

// lowerASCII keeps every offset, which strings.ToLower does not.
func lowerASCII(text string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, text)
}

// SymptomIn returns the first of the rule's symptoms that a message has.
func (r *Rule) SymptomIn(message string) (Symptom, bool) {
	for _, symptom := range r.Symptoms {
		if _, found := symptom.Match(message); found {
			return symptom, true
		}
	}
	return Symptom{}, false
}
