package secret

import (
	"bytes"
	"encoding/base64"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"ctrdlint/internal/text"
)

// spelling is one way in which a secret value can show in text. It has no backslash and no line break.
type spelling struct {
	text  string
	match matching
}

// matching says where a spelling counts. The more a value looks like ordinary text, the more it takes.
type matching int

const (
	anywhere matching = iota
	// asWord is for a value that could be a part of a longer word.
	asWord
	// inQuotes is for a value that is too short to be told from other text.
	inQuotes
	// inBase64 is for a value inside a longer encoded text, all of which is then masked.
	inBase64
)

const (
	// indexWidth is the length of the shortest value that is followed. Shorter ones are masked by place alone.
	indexWidth = 3
	// minDistinct is the length from which a value is masked outside quotes.
	minDistinct = 6
	// minUnlikeWord is the length from which a run of letters is masked inside other words too.
	minUnlikeWord = 12
)

// spellingsOf returns the spellings of a value, of each of its lines, and of the password inside it.
func spellingsOf(value string) []spelling {
	var all []spelling
	for line := range strings.Lines(strings.ReplaceAll(value, `\n`, "\n")) {
		for _, part := range partsOf(strings.TrimSpace(line)) {
			all = append(appendSpellings(all, part), randomRunsOf(part)...)
		}
	}
	return all
}

// randomRunsOf returns the long runs of mixed letters and digits in a value. They survive any way of escaping the rest.
func randomRunsOf(value string) []spelling {
	const minRun = 8
	var runs []spelling
	for run := range strings.FieldsFuncSeq(value, func(r rune) bool { return r >= utf8.RuneSelf || !isAlphanumeric(byte(r)) }) {
		if len(run) >= minRun && run != value && strings.ContainsAny(strings.TrimRight(run, digits), digits) &&
			strings.Trim(run, digits) != "" {
			runs = append(runs, spelling{run, anywhere})
		}
	}
	return runs
}

const digits = "0123456789"

// partsOf returns a value and the secrets inside it: the credential after a scheme, the text that base64
// encodes, and the password after a user name.
func partsOf(value string) []string {
	if unquoted, err := strconv.Unquote(`"` + value + `"`); err == nil && !strings.Contains(unquoted, "\n") {
		value = unquoted
	}
	parts := []string{value}
	if scheme, credential, found := strings.Cut(value, " "); found && isAuthScheme(scheme) {
		value = credential
		parts = append(parts, value)
	}
	if decoded, err := base64.StdEncoding.DecodeString(value); err == nil && bytes.IndexByte(decoded, ':') > 0 &&
		!bytes.ContainsFunc(decoded, unicode.IsControl) {
		value = string(decoded)
		parts = append(parts, value)
	}
	if _, password, found := strings.Cut(value, ":"); found && !strings.HasPrefix(password, "//") {
		value = password
		parts = append(parts, value)
	}
	if unescaped, err := url.PathUnescape(value); err == nil && unescaped != value {
		parts = append(parts, unescaped)
	}
	return parts
}

func appendSpellings(all []spelling, value string) []spelling {
	bare := strings.ReplaceAll(value, `\`, "")
	switch {
	case len(bare) < indexWidth || isOrdinary(bare):
		return all
	case len(bare) < minDistinct:
		return append(all, spelling{bare, inQuotes})
	case len(bare) < minUnlikeWord && !strings.ContainsFunc(bare, func(r rune) bool { return !unicode.IsLetter(r) }):
		all = append(all, spelling{bare, asWord})
	default:
		all = append(all, spelling{bare, anywhere})
	}
	for _, encoded := range []string{url.QueryEscape(value), url.PathEscape(value), strings.Join(strings.Fields(bare), " ")} {
		if encoded != bare && len(encoded) >= minDistinct {
			all = append(all, spelling{encoded, anywhere})
		}
	}
	// Base64 spells a value in three ways, by its offset. The characters at both ends depend on its neighbours.
	for offset := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString([]byte(strings.Repeat(" ", offset) + value))
		all = append(all, spelling{encoded[(offset*4+2)/3 : (offset+len(value))*4/3], inBase64})
	}
	return all
}

// isOrdinary reports whether a value also stands in configs and reports in its own right. To mask it there would
// garble the output, and give away that it is the secret.
func isOrdinary(value string) bool {
	const words = "containerd ctrdlint kubernetes kubelet registry docker docker.io mirror password username token " +
		"secret auth default true false none null error warning note unknown version config plugins runtime runc " +
		"systemd cgroupfs overlayfs webhook basic bearer http https root debug info redacted"
	isNumber := len(value) < minUnlikeWord && strings.Trim(value, digits+".v") == "" &&
		(strings.Contains(value, ".") || len(value) < minDistinct)
	isSystemPath := slices.ContainsFunc([]string{"/etc/", "/var/", "/run/", "/usr/", "/opt/"}, func(dir string) bool {
		return strings.HasPrefix(value, dir)
	})
	return isNumber || isSystemPath || text.HasPlaceholder(value) || isPlaceholder(value) ||
		slices.Contains(strings.Fields(words), strings.ToLower(strings.Trim(value, `<>"'[]`)))
}

// looksLikeAddress reports whether a value is a URL or a host name. One that lies among credentials has most
// likely slipped under the wrong header.
func looksLikeAddress(value string) bool {
	value = strings.Trim(value, `"'[]`)
	host, _, _ := strings.Cut(value, ":")
	domain := host[strings.LastIndexByte(host, '.')+1:]
	return strings.HasPrefix(value, "http://") || strings.HasPrefix(value, "https://") ||
		domain != host && slices.Contains([]string{"com", "io", "net", "org", "dev", "local", "internal"}, domain)
}

// matchAt returns the bytes of a text to mask if the spelling stands at an offset, or an empty range.
func (s spelling) matchAt(text string, at int) (start, end int) {
	length := 0
	for length < len(s.text) && at+length < len(text) && text[at+length] == s.text[length] {
		length++
	}
	start, end = at, at+length
	before, after := text[:start], text[end:]
	isIn := func(class func(byte) bool) (left, right bool) {
		return before != "" && class(before[len(before)-1]), after != "" && class(after[0])
	}
	matches := length == len(s.text)
	switch {
	case !matches: // A long value may have been cut short.
		matches = length >= minDistinct && strings.HasPrefix(after, "...")
	case s.match == asWord:
		left, right := isIn(isAlphanumeric)
		matches = !left && !right
	case s.match == inQuotes:
		left, right := isIn(isQuote)
		matches = left && right && !strings.HasPrefix(after, `":`)
	case s.match == inBase64:
		isBase64 := func(r rune) bool { return r < utf8.RuneSelf && isAlphanumeric(byte(r)) || r == '+' || r == '/' }
		start = len(strings.TrimRightFunc(before, isBase64))
		end = len(text) - len(strings.TrimLeft(strings.TrimLeftFunc(after, isBase64), "="))
	}
	if !matches {
		return 0, 0
	}
	return start, end
}

func isAlphanumeric(b byte) bool { return isNameByte(b) && b != '_' && b != '-' }
