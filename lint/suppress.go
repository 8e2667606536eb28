package lint

import (
	"bytes"
	"slices"
	"strings"

	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge/source"
)

// Suppression is a comment that silences rules:
//
//	# ctrdlint:ignore RULE[,RULE...] REASON
//	# ctrdlint:ignore-file RULE[,RULE...] REASON
//
// In a template it may be a comment of the template's own language, such as {# ctrdlint:ignore RULE REASON #}.
type Suppression struct {
	Span source.Span
	// Rules is empty, and Reason too, if the comment starts like a suppression but is not a valid one.
	Rules  []string
	Reason string
	// Lines are those that it covers: its own and, if it stands alone there, the next that is neither blank
	// nor a comment, with those that a backslash joins to that. There are none if it covers the whole file.
	Lines []int
}

const suppressionMark = "ctrdlint:"

// Suppressions returns the suppression comments of a config file, a manifest, a template or a script, in order.
func Suppressions(file *source.File) []Suppression {
	if !bytes.Contains(file.Data, []byte(suppressionMark)) {
		return nil
	}
	var found []Suppression
	var waiting []int // The comments that stand alone, and have not met the end of what they cover.
	number := 0
	for line := range tomldoc.Lines(file) {
		number++
		code, comment, words := splitComment(line)
		code = strings.Trim(code, " \t\ufeff")
		if code != "" {
			for _, at := range waiting {
				found[at].Lines = append(found[at].Lines, number)
			}
			if !strings.HasSuffix(code, `\`) {
				waiting = nil
			}
		}
		suppression, ok := parseSuppression(words, number)
		if !ok {
			continue
		}
		if code == "" && suppression.Lines != nil {
			waiting = append(waiting, len(found))
		}
		suppression.Span = comment
		found = append(found, suppression)
	}
	return found
}

// templateComments are the comment marks of Jinja, Go templates, Handlebars, and ERB and EPP.
var templateComments = []struct{ open, close string }{
	{"{#", "#}"},
	{"{{/*", "}}"},
	{"{{- /*", "}}"},
	{"{{!", "}}"},
	{"{{~!", "}}"},
	{"<%#", "%>"},
	{"<%-#", "%>"},
}

// splitComment returns a line less its comment, the comment's place, and its text less its marks.
func splitComment(line tomldoc.Line) (code string, comment source.Span, words string) {
	whole := source.Span{File: line.Code.File, Start: line.Code.Start, End: line.Comment.End}
	text := whole.Text()
	for _, marks := range templateComments {
		before, rest, opened := strings.Cut(text, marks.open)
		inside, after, closed := strings.Cut(rest, marks.close)
		isCommentedOut := len(before) >= len(line.Code.Text())
		if !opened || !closed || isCommentedOut {
			continue
		}
		// A template's comment that says something else may have one of the usual kind after it.
		rest = strings.TrimLeft(after, " \t")
		if strings.HasPrefix(rest, "#") && !strings.Contains(inside, suppressionMark) {
			return before, source.Span{File: whole.File, Start: whole.End - len(rest), End: whole.End}, rest
		}
		comment = source.Span{File: whole.File, Start: whole.Start + len(before), End: whole.End - len(after)}
		return before + after, comment, strings.Trim(inside, "-~+*/ \t")
	}
	// HCL and Jsonnet have //, which only at the start of a line is surely no part of a URL.
	words, isSlashed := strings.CutPrefix(strings.TrimLeft(text, " \t"), "//")
	if isSlashed && !line.InString {
		return "", whole, words
	}
	return line.Code.Text(), line.Comment, line.Comment.Text()
}

func parseSuppression(comment string, line int) (Suppression, bool) {
	text, ok := strings.CutPrefix(strings.TrimLeft(comment, "# \t"), suppressionMark)
	words := strings.Fields(text)
	// With a space after the colon it may be prose, such as a pasted message.
	if !ok || len(words) == 0 || text[0] == ' ' && !strings.HasPrefix(words[0], "ignore") {
		return Suppression{}, false
	}
	suppression := Suppression{Lines: []int{line}}
	switch words[0] {
	case "ignore":
	case "ignore-file":
		suppression.Lines = nil
	default:
		return suppression, true
	}
	words = words[1:]
	isSeparator := func(r rune) bool { return r == ',' || r == ':' }
	for more := true; more && len(words) > 0; words = words[1:] {
		more = strings.HasSuffix(words[0], ",")
		suppression.Rules = append(suppression.Rules, strings.FieldsFunc(words[0], isSeparator)...)
	}
	suppression.Reason = strings.TrimLeft(strings.Join(words, " "), "-:# ")
	return suppression, true
}

// covers reports whether the comment silences a rule on a line of its file. One with no reason silences nothing.
func (s Suppression) covers(rule string, line int) bool {
	return s.Reason != "" && slices.Contains(s.Rules, rule) && (len(s.Lines) == 0 || slices.Contains(s.Lines, line))
}
