package text

import (
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
)

// maxDecoded bounds what a compressed text may grow to.
const maxDecoded = 4 << 20

// ErrUnknown says that a text cannot be decoded because the files do not give all of it. Like the
// decoders' other errors, it completes "this was not checked, because ..." and quotes no content.
var ErrUnknown = errors.New("the encoded content is not in the repository")

// DecodeBase64 decodes standard base64. White space is ignored, and padding is optional.
func (t Text) DecodeBase64() (Text, error) {
	return t.decode(func(encoded string) ([]byte, error) {
		encoded = strings.TrimRight(strings.Join(strings.Fields(encoded), ""), "=")
		data, err := base64.RawStdEncoding.DecodeString(encoded)
		if err != nil {
			return nil, errors.New("the content is not valid base64")
		}
		return data, nil
	})
}

// IsGzip reports whether the text starts as gzip does.
func (t Text) IsGzip() bool { return t.Slice(0, 2).String() == "\x1f\x8b" }

// Gunzip decompresses gzip, up to 4 MiB.
func (t Text) Gunzip() (Text, error) {
	return t.decode(func(compressed string) ([]byte, error) {
		invalid := errors.New("the content is not valid gzip")
		reader, err := gzip.NewReader(strings.NewReader(compressed))
		if err != nil {
			return nil, invalid
		}
		data, err := io.ReadAll(io.LimitReader(reader, maxDecoded+1))
		if err != nil {
			return nil, invalid
		}
		if len(data) > maxDecoded {
			return nil, fmt.Errorf("the content decompresses to more than the limit of %d MiB", maxDecoded>>20)
		}
		return data, nil
	})
}

// EncodeBase64 returns the text in standard base64. DecodeBase64 gives it back with its origins.
func (t Text) EncodeBase64() Text {
	return t.encoded(base64.StdEncoding.EncodeToString([]byte(t.String())))
}

// Gzip returns the text compressed. Gunzip gives it back with its origins.
func (t Text) Gzip() Text {
	var compressed strings.Builder
	writer := gzip.NewWriter(&compressed)
	// A Builder accepts every write.
	_, _ = io.WriteString(writer, t.String())
	_ = writer.Close()
	return t.encoded(compressed.String())
}

func (t Text) encoded(data string) Text {
	piece := Piece{Data: data, Kind: Derived, Span: t.Origin(), Plain: &t}
	if !t.IsKnown() {
		piece.Kind = Unknown
	}
	return Text{piece}
}

// decode returns the decoded bytes as derived from the place where the encoded ones start, unless
// they are a text that was encoded on the way here.
func (t Text) decode(decoder func(string) ([]byte, error)) (Text, error) {
	data, err := decoder(t.String())
	first := slices.IndexFunc(t, func(piece Piece) bool { return piece.Plain != nil })
	switch {
	case err == nil && first >= 0 && t[first].Plain.String() == string(data):
		return *t[first].Plain, nil
	case !t.IsKnown():
		return nil, ErrUnknown
	case err != nil || len(data) == 0:
		return nil, err
	}
	return Derive(string(data), t.Origin()), nil
}

// DecodeDataURL returns the content of a data: URL, which is percent-encoded or base64.
func (t Text) DecodeDataURL() (Text, error) {
	header, _, found := strings.Cut(t.String(), ",")
	if !found || !strings.HasPrefix(header, "data:") {
		return nil, errors.New("the source is not a valid data: URL")
	}
	var content Text
	for _, piece := range t.Slice(len(header)+len(","), t.Len()) {
		data, err := url.PathUnescape(piece.Data)
		if err != nil {
			return nil, errors.New("the data: URL has an invalid percent escape")
		}
		// An edit cannot be written back as it stands, even where no byte is escaped.
		if piece.Kind == Literal {
			piece.Kind = Derived
		}
		piece.Data = data
		content = append(content, piece)
	}
	if strings.HasSuffix(header, ";base64") {
		return content.DecodeBase64()
	}
	return content, nil
}
