package rewrite

import (
	"net/url"
	"slices"
	"strings"

	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// Whole returns the edit that gives a node's file new content, if the repository holds that file in one piece:
// as a file of its own, or encoded in another. It reports false for any other.
func Whole(file *source.File, content []byte) (Edit, bool) {
	pieces := text.OfFile(file)
	switch {
	case file.Assembly == nil:
		return Edit{spanOf(file, 0, len(file.Data)), string(content)}, true
	case len(pieces) != 1 || pieces[0].Span.IsZero():
		return Edit{}, false
	case pieces[0].Kind == text.Derived:
		return encoded(pieces[0].Span, text.Content(file), string(content))
	}
	span := pieces[0].Span
	return Edit{span, string(content)}, pieces[0].Kind == text.Literal && len(file.Data) == len(span.File.Data)
}

var (
	base64Lines = pattern(`^[\w+/]+=*(?:\r?\n[ \t]*[\w+/]+=*[ \t]*\r?(?m:$))*`)
	// verified matches the hash by which Ignition checks a file's content.
	verified = pattern(`sha(?:256|512)-[0-9a-f]{64}`)
)

// encoded finds how a text is encoded at a place, and encodes another alike.
func encoded(at source.Span, old, now string) (Edit, bool) {
	data := text.Content(at.File)
	if verified().MatchString(data) {
		return Edit{}, false
	}
	if plain, err := url.PathUnescape(at.Text()); err == nil && plain == old && plain != at.Text() {
		return Edit{at, strings.ReplaceAll(url.QueryEscape(now), "+", "%20")}, true
	}
	at.End = at.Start + len(base64Lines().FindString(data[at.Start:]))
	plain, err := text.Of(at).DecodeBase64()
	made := text.Derive(now, at)
	if err == nil && plain.IsGzip() {
		plain, err = plain.Gunzip()
		made = made.Gzip()
	}
	if err != nil || plain.String() != old {
		return Edit{}, false
	}
	lines := []string{made.EncodeBase64().String()}
	if first, rest, isWrapped := strings.Cut(at.Text(), "\n"); isWrapped {
		var wrapped []string
		for chunk := range slices.Chunk([]byte(lines[0]), len(strings.TrimSpace(first))) {
			wrapped = append(wrapped, string(chunk))
		}
		return Edit{at, strings.Join(wrapped, newlineOf(at.File)+indentOf(rest))}, true
	}
	return Edit{at, lines[0]}, true
}
