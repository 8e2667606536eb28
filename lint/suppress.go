package lint

import (
	"bytes"
	"strings"

	"ctrdlint/merge/source"
)

// Suppression is a comment that silences rules:
//
//	# ctrdlint:ignore RULE[,RULE...] REASON
//	# ctrdlint:ignore-file RULE[,RULE...] REASON
type Suppression struct {
	Span source.Span
	// Rules is empty, and Reason too, if the comment starts like a suppression but is none.
	Rules  []string
	Reason string
	// Lines are those that it covers: its own and, if it stands alone there, the next that is
	// neither blank nor a comment. There are none if it covers the whole file.
	Lines []int
}

const suppressionMark = "ctrdlint:"

// Suppressions returns the suppression comments of a TOML or YAML file, in order.
func Suppressions(file *source.File) []Suppression {
	if !bytes.Contains(file.Data, []byte(suppressionMark)) {
		return nil
	}
	var found []Suppression
	lines := bytes.Count(file.Data, []byte{'\n'}) + 1
	waiting, openQuote := 0, "" // found[waiting:] have not met the line that they cover.
	for number := 1; number <= lines; number++ {
		line := file.Line(number)
		text := line.Text()
		var start int
		start, openQuote = commentStart(text, openQuote)
		if suppression, ok := parseSuppression(text[start:], number); ok {
			suppression.Span = source.Span{File: file, Start: line.Start + start, End: line.End}
			found = append(found, suppression)
		}
		if strings.Trim(text[:start], " \t\ufeff") != "" {
			for ; waiting < len(found); waiting++ {
				if covered := found[waiting].Lines; len(covered) == 1 && covered[0] != number {
					found[waiting].Lines = []int{covered[0], number}
				}
			}
		}
	}
	return found
}

// commentStart returns where a line's comment starts, or the line's length. It also takes
// and returns the quote of a multi-line string that is open between lines.
func commentStart(line, quote string) (int, string) {
	for i := 0; i < len(line); i++ {
		switch rest := line[i:]; {
		case quote != "" && strings.HasPrefix(rest, quote):
			i, quote = i+len(quote)-1, ""
		case quote != "":
			if quote[0] == '"' && rest[0] == '\\' {
				i++
			}
		case rest[0] == '#':
			return i, ""
		case strings.HasPrefix(rest, `"""`) || strings.HasPrefix(rest, "'''"):
			i, quote = i+2, rest[:3]
		case (rest[0] == '"' || rest[0] == '\'') && strings.IndexByte(rest[1:], rest[0]) >= 0:
			quote = rest[:1]
		}
	}
	if len(quote) == 1 {
		quote = ""
	}
	return len(line), quote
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
	for more := true; more && len(words) > 0; words = words[1:] {
		more = strings.HasSuffix(words[0], ",")
		suppression.Rules = append(suppression.Rules, strings.FieldsFunc(words[0], func(r rune) bool { return r == ',' || r == ':' })...)
	}
	suppression.Reason = strings.TrimLeft(strings.Join(words, " "), "-:# ")
	return suppression, true
}
