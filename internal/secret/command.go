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

// findInCommands finds the arguments that a flag or a program marks as secrets.
func findInCommands(text string) Ranges { return findInQuoted(text, 0) }

func findInQuoted(text string, depth int) Ranges {
	const maxDepth = 3
	if depth > maxDepth || !strings.ContainsAny(text, "-|") {
		return nil
	}
	var found Ranges
	var current command
	for each := range wordsOf(text) {
		if each.isFirst || each.text == "&&" || each.text == "||" || each.text == ";" {
			current = command{}
		}
		if from := current.secretIn(each.text); from >= 0 {
			found = append(found, byteRange{each.start + from, each.start + len(each.text)})
		} else if strings.Contains(each.text, " ") {
			// A command line in quotes, as a unit or a YAML file holds one.
			for _, inner := range findInQuoted(each.text, depth+1) {
				found = append(found, byteRange{each.start + inner.start, each.start + inner.end})
			}
		}
		if start, end := sedReplacement(each.text); current.runsSed && start < end {
			found = append(found, byteRange{each.start + start, each.start + end})
		}
		if current.take(each); current.readsPassword {
			found, current.printed = append(found, current.printed...), nil
		}
	}
	return found
}

// command is what the words of a pipeline so far say about those that follow.
type command struct {
	// flag is the word before, unless that is a comma.
	flag string
	// passwordFlags are the letters of the short flags that take a secret in this program.
	passwordFlags                                     string
	runsSed, runsCurl, prints, isPiped, readsPassword bool
	// printed are the arguments of an echo, which are a secret if the pipe leads to a program that reads one.
	printed Ranges
}

func (c *command) take(next word) {
	program := next.text[strings.LastIndexByte(next.text, '/')+1:]
	switch {
	case next.text == "|":
		c.prints, c.isPiped = false, true
	case c.prints && !strings.HasPrefix(next.text, "-") && !isVariable(next.text):
		c.printed = append(c.printed, byteRange{next.start, next.start + len(next.text)})
	case program == "echo" || program == "printf":
		c.prints = true
	case program == "sed":
		c.runsSed = true
	case program == "curl":
		c.runsCurl = true
	case passwordFlagsOf(program) != "":
		c.passwordFlags = passwordFlagsOf(program)
	case program == "chpasswd" || program == "passwd" && c.isPiped, c.flag == "sudo" && strings.HasPrefix(next.text, "-S"),
		strings.HasSuffix(next.text, "-stdin") && IsName(next.text), next.text == "--with-token":
		c.readsPassword = true
	}
	if next.text != "," {
		c.flag = next.text
	}
}

func passwordFlagsOf(program string) string {
	switch program {
	case "agent", "server": // k3s and RKE2 take their token as -t.
		return "t"
	case "login", "sshpass":
		return "p"
	case "openssl":
		return "kK"
	case "unzip":
		return "P"
	case "smbclient":
		return "U"
	default:
		return ""
	}
}

// secretIn returns the offset at which a secret starts in the next word, or -1. It lasts to the word's end.
func (c *command) secretIn(next string) int {
	if flag, value := splitFlag(next); value != "" && c.isSecret(flag, value) {
		return len(next) - len(value)
	}
	name, value, isHeader := strings.Cut(next, ": ")
	switch {
	case strings.HasPrefix(next, "-") || isSwitch(next) || strings.Trim(next, ",") == "" || next == "<<<":
		return -1
	case isSecretFlag(c.flag), c.isSecret(c.flag, next), c.flag == "<<<" && c.readsPassword && !isVariable(next):
		return 0
	case (endsInFlag(c.flag, "H") || c.flag == "--header") && isHeader && !strings.Contains(name, " "):
		return len(next) - len(value)
	}
	return -1
}

// isSecret reports whether the value of a flag is a login, or a password in this program.
func (c *command) isSecret(flag, value string) bool {
	takesLogin := endsInFlag(flag, "uU") || flag == "--user" || flag == "--proxy-user" ||
		c.runsCurl && (flag == "-E" || flag == "--cert")
	isIDs := strings.Trim(value, "0123456789:") == "" // As in `docker run -u 1000:1000`.
	return takesLogin && strings.Contains(value, ":") && !isIDs || endsInFlag(flag, c.passwordFlags)
}

// endsInFlag reports whether a word is a run of short flags, of which the last is one of some letters.
func endsInFlag(word, letters string) bool {
	return len(word) > 1 && word[0] == '-' && word[1] != '-' && strings.ContainsAny(word[len(word)-1:], letters) &&
		!strings.ContainsAny(word, "=:")
}

// splitFlag parts a flag from a value that is joined to it, as in --user=a:b, -ua:b and -fsSLua:b.
func splitFlag(word string) (flag, value string) {
	flag, value, _ = strings.Cut(word, "=")
	switch login := strings.IndexAny(word, "uU"); {
	case len(word) < len("-ab") || word[0] != '-':
		return "", ""
	case word[1] == '-' || len(flag) == len("-a"):
		return flag, value
	case login > 0 && login < strings.IndexByte(word, ':'):
		return word[:login+1], word[login+1:]
	default:
		return word[:2], word[2:]
	}
}

// sedReplacement finds the text that a sed script puts in the place of a secret's name.
func sedReplacement(script string) (start, end int) {
	if len(script) < len("s///") || script[0] != 's' || isNameByte(script[1]) {
		return 0, 0
	}
	parts := strings.Split(script[2:], script[1:2])
	if len(parts) < 2 || !IsName(strings.Trim(parts[0], "${}<>@%_ ")) || strings.ContainsAny(parts[0], " =") ||
		isVariable(parts[1]) {
		return 0, 0
	}
	start = len("s/") + len(parts[0]) + len("/")
	return start, start + len(parts[1])
}

// isVariable reports whether a word is nothing but a shell variable, which only names a secret.
func isVariable(word string) bool {
	name, found := strings.CutPrefix(word, "$")
	return found && !strings.ContainsFunc(name, func(r rune) bool { return r != '_' && (r < 'A' || r > 'Z') })
}
