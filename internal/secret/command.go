package secret

import (
	"iter"
	"strings"
)

// word is an argument of a command line, without its quotes.
type word struct {
	text  string
	start int
	// isFirst is set on the first word of a line that does not continue another.
	isFirst bool
}

// wordsOf splits text at spaces. A quote that starts a word lasts to its closing quote or the end of the line.
func wordsOf(text string) iter.Seq[word] {
	return func(yield func(word) bool) {
		isFirst := true
		for at := 0; at < len(text); at++ {
			start := at
			switch {
			case strings.HasPrefix(text[at:], "\\\n"):
				at++
				continue
			case strings.HasPrefix(text[at:], "\\\r\n"):
				at += len("\r\n")
				continue
			case strings.IndexByte(" \t\r\n", text[at]) >= 0:
				isFirst = isFirst || text[at] == '\n'
				continue
			case isQuote(text[at]):
				start++
				at, _ = closingQuote(text, at)
			default:
				at = wordEnd(text, at)
			}
			if !yield(word{text[start:at], start, isFirst}) {
				return
			}
			isFirst = at < len(text) && text[at] == '\n'
			if !isQuote(text[max(start-1, 0)]) && at < len(text) && isQuote(text[at]) {
				at-- // The quote opens a value, as in NAME="value".
			}
		}
	}
}

// findInCommands finds the arguments that a flag marks as secrets.
func findInCommands(text string) Ranges { return findInQuoted(text, 0) }

func findInQuoted(text string, depth int) Ranges {
	const maxDepth = 3
	if depth > maxDepth || !strings.Contains(text, "-") {
		return nil
	}
	var found Ranges
	// command has the words that decide what a short flag means.
	var command struct{ joinsCluster, logsIn bool }
	flag := ""
	for each := range wordsOf(text) {
		if each.isFirst {
			command.joinsCluster, command.logsIn, flag = false, false, ""
		}
		start, end := each.start, each.start+len(each.text)
		name, value, isHeader := strings.Cut(each.text, ": ")
		switch {
		case command.joinsCluster && strings.HasPrefix(each.text, "-t="):
			found = found.add(start+len("-t="), end)
		case strings.HasPrefix(each.text, "-") || isSwitch(each.text) || strings.Trim(each.text, ",") == "":
		case isSecretFlag(flag), flag == "-t" && command.joinsCluster, flag == "-p" && command.logsIn,
			(flag == "-u" || flag == "--user") && strings.Contains(each.text, ":"):
			found = found.add(start, end)
		case (flag == "-H" || flag == "--header") && isHeader && !strings.Contains(name, " "):
			found = found.add(end-len(value), end)
		case strings.Contains(each.text, " "):
			// A command line in quotes, as a unit or a YAML file holds one.
			for _, inner := range findInQuoted(each.text, depth+1) {
				found = found.add(start+inner.start, start+inner.end)
			}
		}
		// k3s and RKE2 take their token as -t.
		command.joinsCluster = command.joinsCluster || each.text == "agent" || each.text == "server"
		command.logsIn = command.logsIn || each.text == "login"
		if each.text != "," {
			flag = each.text
		}
	}
	return found
}
